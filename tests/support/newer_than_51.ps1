# SPDX-License-Identifier: GPL-3.0-or-later
# Prints, for each text in $given.sources, what Windows PowerShell 5.1 lacks. It is a deny list, not a proof.

using namespace System.Management.Automation.Language

$Tokens = 'AndAnd', 'OrOr', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'Clean'
$Variables = 'IsWindows', 'IsLinux', 'IsMacOS', 'IsCoreCLR', 'PSStyle'
$Commands = 'Join-String', 'Test-Json', 'Get-Error', 'Get-Uptime', 'Remove-Alias', 'Remove-Service', 'Start-ThreadJob'
$Parameters = 'Parallel', 'AsHashtable', 'AsByteStream', 'AsArray', 'NoEnumerate', 'DateKind', 'EnumsAsStrings', 'EscapeHandling',
    'SkipCertificateCheck', 'SkipHttpErrorCheck', 'AdditionalChildPath', 'LeafBase', 'Stable', 'Top', 'AsUTC', 'ProgressAction'
$Members = 'ArgumentList', 'WaitForExitAsync', 'GetRelativePath', 'IsPathFullyQualified', 'ToHexString', 'HashData', 'UnixEpoch',
    'GetUnixFileMode', 'SetUnixFileMode', 'ResolveLinkTarget', 'LinkTarget', 'IsCompletedSuccessfully', 'ProcessPath', 'ProcessId',
    'IsPrivilegedProcess', 'Clamp', 'TryAdd', 'ReadExactly', 'TrimEndingDirectorySeparator'
$MostArguments = @{ Kill = 0; Move = 2 }

function Find-NewToken($Token) {
    if ("$($Token.Kind)" -in $Tokens) { $Token.Text }
    if ($Token.Kind -eq 'Number' -and $Token.Text -match '^0b|(u|ul|us|uy|y|s|n)([kmgtp]b)?$') { "number $($Token.Text)" }
    if ($Token -is [StringExpandableToken] -and $Token.Text.Replace('``', '') -cmatch '`(e|u\{)') { 'escape' }
    if ($Token.Kind -eq 'Pipe' -and $Token.Extent.StartScriptPosition.Line.TrimStart().StartsWith('|')) { 'leading pipe' }
    foreach ($nested in $Token.NestedTokens) { Find-NewToken $nested }
}

function Find-NewSyntax($Node) {
    if ($Node -is [TernaryExpressionAst]) { 'ternary' }
    if ($Node -is [PipelineAst] -and $Node.Background) { 'trailing &' }
    if ($Node -is [InvokeMemberExpressionAst] -and $Node.GenericTypeArguments) { 'generic method' }
}

function Find-NewLibrary($Node) {
    if ($Node -is [VariableExpressionAst] -and $Node.VariablePath.UserPath -in $Variables) { "$Node" }
    if ($Node -is [CommandAst] -and $Node.GetCommandName() -in $Commands) { $Node.GetCommandName() }
    if ($Node -is [CommandParameterAst] -and $Node.ParameterName -in $Parameters) { "$Node" }
    if ($Node -is [MemberExpressionAst] -and "$($Node.Member)" -in $Members) { "$($Node.Member)" }
    if ($Node -is [InvokeMemberExpressionAst] -and $MostArguments.ContainsKey("$($Node.Member)") -and
        $Node.Arguments.Count -gt $MostArguments["$($Node.Member)"]) { "overload of $($Node.Member)" }
    if ($Node -is [TypeExpressionAst] -or $Node -is [TypeConstraintAst]) {
        if ($Node.TypeName.Name -match '^(short|ushort|uint|ulong|semver)(\[\])?$|Text\.Json|UnixFileMode') { "type $($Node.TypeName)" }
    }
    if ($Node -is [StringConstantExpressionAst] -and $Node.Value -in 'utf8NoBOM', 'utf8BOM') { $Node.Value }
}

# .NET Framework has overloads that .NET lacks, and text fits any enum equally well, so such a call may be ambiguous there.
# Where the type of an object is not known, every method of that name in these assemblies' types counts.
$Libraries = [object], [IO.FileStream], [Net.Sockets.Socket], [IO.Pipes.PipeStream], [Diagnostics.Process], [regex]
$InstanceMethods = @{}
foreach ($type in @($Libraries.Assembly | Select-Object -Unique).GetExportedTypes()) {
    foreach ($method in $type.GetMethods([Reflection.BindingFlags]'Public, Instance, DeclaredOnly')) {
        if ($method.GetParameters().ParameterType.IsEnum -contains $true) { $InstanceMethods[$method.Name] += @($method) }
    }
}

function Get-Overload($Call) {
    $name = "$($Call.Member)"
    $type = if ($Call.Expression -is [TypeExpressionAst]) { $Call.Expression.TypeName.FullName -as [type] }
    if (-not $type) { $InstanceMethods[$name] }
    elseif ($name -eq 'new') { $type.GetConstructors() }
    else { $type.GetMethods().Where({ $_.Name -eq $name }) }
}

function Get-Text($Node) {
    if ($Node -is [StringConstantExpressionAst] -or $Node -is [ExpandableStringExpressionAst]) { return $Node.Value }
    # A choice between texts, as in $(if ($a) { 'Read' } else { 'Write' }).
    if ($Node -is [SubExpressionAst] -or $Node -is [ParenExpressionAst]) {
        $Node.FindAll({ $args[0] -is [StringConstantExpressionAst] -and $args[0].Parent -is [CommandExpressionAst] }, $true).Value
    }
}

function Find-TextForEnum($Node) {
    if ($Node -is [CommandAst] -and $Node.GetCommandName() -eq 'New-Object') { 'New-Object, whose arguments cannot be checked: use ::new' }
    if ($Node -isnot [InvokeMemberExpressionAst]) { return }
    $overloads = @(Get-Overload $Node).Where({ $_ -and $_.GetParameters().Count -ge $Node.Arguments.Count })
    for ($index = 0; $index -lt $Node.Arguments.Count; $index++) {
        $enums = $overloads.ForEach({ $_.GetParameters()[$index].ParameterType }).Where({ $_.IsEnum })
        foreach ($text in Get-Text $Node.Arguments[$index]) {
            if ($text -match '^[a-z]' -and $enums.Where({ $null -ne ($text -as $_) })) { "text '$text' for an enum in $($Node.Member)" }
        }
    }
}

$findings = @{}
foreach ($source in $given.sources.GetEnumerator()) {
    $found = $errors = $null
    $tree = [Parser]::ParseInput($source.Value, [ref]$found, [ref]$errors)
    $findings[$source.Key] = @(
        foreach ($problem in $errors) { "line $($problem.Extent.StartLineNumber): $($problem.Message)" }
        # 5.1 reads a file without a byte order mark in the ANSI code page.
        if ($source.Value -cmatch '[^\x00-\x7f]') { 'not ASCII' }
        foreach ($token in $found) { Find-NewToken $token }
        foreach ($node in $tree.FindAll({ $true }, $true)) {
            Find-NewSyntax $node
            # 5.1 must parse these files, but never calls their functions.
            if ($source.Key -notlike '*OnPosix.psm1') { Find-NewLibrary $node; Find-TextForEnum $node }
        }
    )
}
ConvertTo-Json $findings
