# SPDX-License-Identifier: GPL-3.0-or-later
# Opens a range of ports to named peers, and closes it again.
# Usage: firewall.ps1 open|close windows TAG LOW HIGH ADDRESS SECONDS SOURCE...

# Global, since the firewall's commands live in a module and would not see this script's.
$global:ErrorActionPreference = 'Stop'
$Group = 'shakedown.fleet'

# Windows would also take words such as Any, and whole networks.
function ConvertTo-Address([string]$Text) {
    $address = $null
    $valid = $Text -match '^\d+(\.\d+){3}$|:' -and [Net.IPAddress]::TryParse($Text, [ref]$address)
    if (-not $valid -or "$address" -in '0.0.0.0', '::') { throw "'$Text' is not one host's IP address" }
    "$address" -replace '%.*'
}

# A firewall that does not answer must not pass for one that has no such rule.
function Get-OwnRule([string]$Tag) {
    foreach ($name in "$Tag-TCP", "$Tag-UDP") {
        try { @(Get-NetFirewallRule -Name $name -ErrorAction Stop).Where({ $_.Group -eq $Group }) }
        catch { if ($_.CategoryInfo.Category -ne 'ObjectNotFound') { throw } }
    }
}

function Close-Port([string]$Tag) {
    $rules = @(Get-OwnRule $Tag)
    foreach ($rule in $rules) { Remove-NetFirewallRule -Name $rule.Name }
    @{ rules = $rules.Count }
}

function Open-Port([string]$Tag, [uint16]$Low, [uint16]$High, [string]$Address, [double]$Seconds, [string[]]$Sources) {
    if ($Low -lt 1 -or $High -lt $Low) { throw "$Low-$High is not a range of ports" }
    $local = ConvertTo-Address $Address
    $remote = @(foreach ($source in $Sources) { ConvertTo-Address $source }).Where({ $_.Contains(':') -eq $local.Contains(':') })
    # A rule without sources would let everyone in.
    if (-not $remote) { return @{ rules = 0 } }
    # Windows has no rules that expire, so each says when it may be deleted.
    $until = [DateTime]::UtcNow.AddSeconds($Seconds).ToString('u')
    $rule = @{
        Group = $Group; Description = "For a benchmark. Safe to delete after $until."; Direction = 'Inbound'; Action = 'Allow'
        LocalPort = $(if ($Low -eq $High) { "$Low" } else { "$Low-$High" }); LocalAddress = $local; RemoteAddress = [string[]]$remote
    }
    $null = Close-Port $Tag
    try {
        foreach ($protocol in 'TCP', 'UDP') { $null = New-NetFirewallRule @rule -Name "$Tag-$protocol" -DisplayName "$Tag $protocol" -Protocol $protocol }
    }
    catch { $null = Close-Port $Tag; throw }
    @{ rules = 2 }
}

try {
    $verb, $kind, $tag, $low, $high, $address, $seconds, $sources = $args
    if ($args.Count -lt 7 -or $verb -notin 'open', 'close') { throw 'usage: firewall.ps1 open|close windows TAG LOW HIGH ADDRESS SECONDS SOURCE...' }
    if ($kind -ne 'windows') { throw "this program cannot drive the firewall '$kind'" }
    if ($tag -notmatch '\A[\w.-]+\z') { throw "the tag '$tag' may hold only letters, digits, dots, hyphens and underscores" }
    $answer = if ($verb -eq 'open') { Open-Port $tag $low $high $address $seconds $sources } else { Close-Port $tag }
    ConvertTo-Json $answer -Compress
}
catch {
    [Console]::Error.WriteLine($_.Exception.Message)
    exit 1
}
