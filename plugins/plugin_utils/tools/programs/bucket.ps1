# SPDX-License-Identifier: GPL-3.0-or-later
# Makes, checks, counts, empties and removes a benchmark's bucket. The keys come in S3_ACCESS_KEY and S3_SECRET_KEY.
# Usage: bucket.ps1 create|adopt|reach|count|sweep|remove URL BUCKET REGION verify|insecure [PREFIX]

$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Net.Http
$Utf8 = [Text.UTF8Encoding]::new($false)
$TimeoutSeconds = 60
$Batches = 8
$Skew = [TimeSpan]::Zero

function New-Client([bool]$Insecure) {
    $handler = [Net.Http.HttpClientHandler]::new()
    $handler.UseProxy = $handler.AllowAutoRedirect = $false
    if ($PSVersionTable.PSVersion.Major -lt 6) {
        [Net.ServicePointManager]::DefaultConnectionLimit = $Batches + 1
        # Zero leaves the choice to Windows. The older default lacks TLS 1.2.
        if ([int][Net.ServicePointManager]::SecurityProtocol) { [Net.ServicePointManager]::SecurityProtocol = 'Tls12' }
        if ($Insecure) { [Net.ServicePointManager]::ServerCertificateValidationCallback = New-Consent ([Net.Security.RemoteCertificateValidationCallback]) }
    }
    elseif ($Insecure) {
        $handler.ServerCertificateCustomValidationCallback = New-Consent $handler.GetType().GetProperty('ServerCertificateCustomValidationCallback').PropertyType
    }
    $client = [Net.Http.HttpClient]::new($handler)
    $client.Timeout = [TimeSpan]::FromSeconds($TimeoutSeconds)
    $client
}

# A delegate that returns true. A script block will not do, since it is called on another thread.
function New-Consent([type]$Delegate) {
    $expression = [Linq.Expressions.Expression]
    $parameters = foreach ($parameter in $Delegate.GetMethod('Invoke').GetParameters()) { $expression::Parameter($parameter.ParameterType) }
    $expression::Lambda($Delegate, $expression::Constant($true), [Linq.Expressions.ParameterExpression[]]$parameters).Compile()
}

function ConvertTo-Hex([byte[]]$Bytes) { [BitConverter]::ToString($Bytes).Replace('-', '').ToLowerInvariant() }

function Get-Digest([byte[]]$Bytes) { ConvertTo-Hex ([Security.Cryptography.SHA256]::Create().ComputeHash($Bytes)) }

# On 5.1, EscapeDataString may leave characters that a signature must have escaped.
function ConvertTo-Escaped([string]$Text) {
    [regex]::Replace([Uri]::EscapeDataString($Text), "[!'()*]", { param($found) '%{0:X2}' -f [int][char]$found.Value })
}

function Get-Authorization([string]$Method, [string]$Path, [string]$Query, [string]$Digest, [string]$Stamp) {
    $signed = 'host;x-amz-content-sha256;x-amz-date'
    $request = $Method, $Path, $Query, "host:$($Url.Authority)", "x-amz-content-sha256:$Digest", "x-amz-date:$Stamp", '', $signed, $Digest
    $scope = $Stamp.Substring(0, 8), $Region, 's3', 'aws4_request'
    $text = 'AWS4-HMAC-SHA256', $Stamp, ($scope -join '/'), (Get-Digest $Utf8.GetBytes($request -join "`n")) -join "`n"
    $key = $Utf8.GetBytes("AWS4$env:S3_SECRET_KEY")
    foreach ($part in $scope + $text) { $key = [Security.Cryptography.HMACSHA256]::new($key).ComputeHash($Utf8.GetBytes($part)) }
    "AWS4-HMAC-SHA256 Credential=$env:S3_ACCESS_KEY/$($scope -join '/'), SignedHeaders=$signed, Signature=$(ConvertTo-Hex $key)"
}

function Start-Request([string]$Method, [hashtable]$Query = @{}, [string]$Body, [string]$Key) {
    $path = $Url.AbsolutePath.TrimEnd('/') + "/$Bucket" + $(if ($Key) { '/' + (ConvertTo-Escaped $Key).Replace('%2F', '/') })
    $names = [string[]]@($Query.Keys)
    [Array]::Sort($names, [StringComparer]::Ordinal)
    $queryText = @(foreach ($name in $names) { "$name=$(ConvertTo-Escaped $Query[$name])" }) -join '&'
    $bytes = $Utf8.GetBytes($Body)
    $digest, $stamp = (Get-Digest $bytes), ([DateTime]::UtcNow + $Skew).ToString('yyyyMMddTHHmmssZ', [cultureinfo]::InvariantCulture)
    $request = [Net.Http.HttpRequestMessage]::new([Net.Http.HttpMethod]::new($Method), "$($Url.Scheme)://$($Url.Authority)${path}?$queryText".TrimEnd('?'))
    $headers = @{ 'x-amz-content-sha256' = $digest; 'x-amz-date' = $stamp; Authorization = Get-Authorization $Method $path $queryText $digest $stamp }
    foreach ($name in $headers.Keys) { $null = $request.Headers.TryAddWithoutValidation($name, [string]$headers[$name]) }
    $request.Headers.Host = $Url.Authority
    $request.Headers.ExpectContinue = $false
    if ($Body) {
        $request.Content = [Net.Http.ByteArrayContent]::new($bytes)
        $request.Content.Headers.ContentMD5 = [Security.Cryptography.MD5]::Create().ComputeHash($bytes)
    }
    @{ Method = $Method; Query = $Query; Body = $Body; Key = $Key; Task = $Client.SendAsync($request) }
}

function Get-ConnectionProblem([Exception]$Failure) {
    for ($cause = $Failure; $cause; $cause = $cause.InnerException) {
        if ($cause -is [OperationCanceledException]) { return "timed out: $Endpoint gave no answer within $TimeoutSeconds s" }
        $distrusted = "$($cause.Status)" -eq 'TrustFailure' -or
            ($cause -is [Security.Authentication.AuthenticationException] -and $cause.Message -match 'certificate')
        if ($distrusted) { return "certificate not trusted: ${Endpoint}: $($Failure.GetBaseException().Message)" }
        if ("$($cause.Status)" -in 'ConnectFailure', 'NameResolutionFailure' -or "$($cause.HttpRequestError)" -in 'ConnectionError', 'NameResolutionError') {
            return "not reachable: ${Endpoint}: $($Failure.GetBaseException().Message)"
        }
    }
    if ($Url.Scheme -eq 'https') { return "not reachable over TLS: $Endpoint may speak plain HTTP: $($Failure.GetBaseException().Message)" }
    "$Endpoint is not an S3 endpoint, or its tls setting is wrong: $($Failure.GetBaseException().Message)"
}

function ConvertFrom-Xml([byte[]]$Bytes) {
    $settings = [Xml.XmlReaderSettings]::new()
    $settings.CheckCharacters = $false
    $document = [Xml.XmlDocument]::new()
    $document.PreserveWhitespace = $true
    try { $document.Load([Xml.XmlReader]::Create([IO.MemoryStream]::new($Bytes), $settings)) } catch { return }
    , $document.DocumentElement
}

function Get-Text($Element, [string]$Name) { if ($null -ne $Element -and $null -ne $Element.Item($Name)) { $Element.Item($Name).InnerText } }

function Complete-Request($Pending, [int]$Attempt = 1) {
    try { $response = $Pending.Task.GetAwaiter().GetResult() } catch { throw (Get-ConnectionProblem $_.Exception) }
    $root = ConvertFrom-Xml $response.Content.ReadAsByteArrayAsync().Result
    $answer = @{ Status = [int]$response.StatusCode; Root = $root; Code = Get-Text $root Code; Message = Get-Text $root Message }
    $skewed = $answer.Code -eq 'RequestTimeTooSkewed' -and $response.Headers.Date
    if ($Attempt -eq 4 -or -not ($skewed -or $answer.Status -in 500, 503)) { return $answer }
    if ($skewed) { $script:Skew = $response.Headers.Date.UtcDateTime - [DateTime]::UtcNow } else { Start-Sleep -Milliseconds (250 * $Attempt) }
    Complete-Request (Start-Request $Pending.Method $Pending.Query $Pending.Body $Pending.Key) ($Attempt + 1)
}

function Assert-Success($Answer, [string]$Doing) {
    if ($Answer.Status -in 200, 204 -and -not $Answer.Code) { return }
    switch ($Answer.Code) {
        InvalidAccessKeyId { throw "wrong key: $Endpoint does not know the access key" }
        SignatureDoesNotMatch { throw "wrong secret: $Endpoint knows the access key, but the secret key does not match it" }
        NoSuchBucket { throw "the bucket $Bucket does not exist at $Endpoint" }
        AccessDenied { throw "this key may not $Doing at $Endpoint" }
    }
    if (-not $Answer.Code) { throw "$Endpoint is not an S3 endpoint, or its tls setting is wrong: it answered with status $($Answer.Status)" }
    throw "cannot $Doing at ${Endpoint}: $($Answer.Code): $($Answer.Message)"
}

function Send-Request([string]$Method, [hashtable]$Query = @{}, [string]$Body) { Complete-Request (Start-Request $Method $Query $Body) }

# Any web server can answer 200, so the document must be the one asked for.
function Read-Document($Answer, [string]$Name, [string]$Doing) {
    Assert-Success $Answer $Doing
    if ($null -eq $Answer.Root -or $Answer.Root.LocalName -notmatch $Name) { throw "$Endpoint is not an S3 endpoint: its answer is not S3's" }
    , $Answer.Root
}

function Request-FirstKey { Send-Request GET @{ 'list-type' = 2; 'max-keys' = 1 } }

function Read-Listing($Answer) { Read-Document $Answer '^ListBucketResult$' "list the bucket $Bucket" }

# Calls the action with each page's objects.
function Invoke-Listing([string]$Prefix, [scriptblock]$Action) {
    $query = @{ 'list-type' = 2; prefix = $Prefix }
    do {
        $page = Read-Listing (Send-Request GET $query)
        & $Action @($page.GetElementsByTagName('Contents'))
        $query['continuation-token'] = Get-Text $page NextContinuationToken
    } while ((Get-Text $page IsTruncated) -eq 'true' -and $query['continuation-token'])
    if ((Get-Text $page IsTruncated) -eq 'true') { throw "$Endpoint cut its list short, and gave no way to go on" }
}

function Wait-Server {
    $clock = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $patient = $clock.Elapsed.TotalSeconds -lt [double]$env:S3_WAIT
        $answer = try { Request-FirstKey } catch { if (-not $patient) { throw } }
        if ($answer -and ($answer.Status -ne 503 -or -not $patient)) { return $answer }
        Start-Sleep -Milliseconds 250
    }
}

function New-Bucket {
    # Amazon answers 200 to the creation of a bucket that one owns already.
    $answer = Wait-Server
    if ($answer.Code -eq 'AccessDenied') { Assert-Success $answer 'create buckets' }
    if ($answer.Code -ne 'NoSuchBucket') {
        $null = Read-Listing $answer
        throw "the bucket $Bucket exists already"
    }
    $place = if ($Region -ne 'us-east-1') {
        "<CreateBucketConfiguration><LocationConstraint>$([Security.SecurityElement]::Escape($Region))</LocationConstraint></CreateBucketConfiguration>"
    }
    $answer = Send-Request PUT @{} $place
    if ($answer.Code -like 'BucketAlready*') { throw "the bucket $Bucket exists already" }
    Assert-Success $answer 'create buckets'
    @{ bucket = $Bucket }
}

function Assert-Unused {
    if ($null -ne (Read-Listing (Request-FirstKey)).Item('Contents')) { throw "the bucket $Bucket is not empty" }
    $versioning = Send-Request GET @{ versioning = '' }
    if ($versioning.Code -eq 'NotImplemented') { return @{ bucket = $Bucket } }
    if (Get-Text (Read-Document $versioning '^VersioningConfiguration$' 'read the versioning state') Status) {
        throw "the bucket $Bucket is versioned, so deleted objects would stay in it"
    }
    $versions = Read-Document (Send-Request GET @{ versions = ''; 'max-keys' = 1 }) '^List' 'list versions'
    if ($null -ne $versions.Item('Version') -or $null -ne $versions.Item('DeleteMarker')) { throw "the bucket $Bucket is not empty: it holds versions" }
    @{ bucket = $Bucket }
}

function Measure-Prefix([string]$Prefix) {
    $total = @{ objects = [long]0; bytes = [long]0 }
    Invoke-Listing $Prefix {
        param($objects)
        $total.objects += $objects.Count
        foreach ($object in $objects) { $total.bytes += [long]$object.Item('Size').InnerText }
    }
    $total
}

function Complete-Deletion($Pending) {
    $failure = (Read-Document (Complete-Request $Pending) '^DeleteResult$' 'delete objects').Item('Error')
    if ($null -ne $failure) { throw "cannot delete $(Get-Text $failure Key): $(Get-Text $failure Code): $(Get-Text $failure Message)" }
}

# A tool that was killed leaves unfinished uploads, and they take up space.
function Clear-Upload([string]$Prefix) {
    $answer = Send-Request GET @{ uploads = ''; prefix = $Prefix }
    if ($answer.Code -in 'NotImplemented', 'AccessDenied') { return }
    foreach ($upload in (Read-Document $answer '^List' 'list uploads').GetElementsByTagName('Upload')) {
        $key = Get-Text $upload Key
        if (-not $key.StartsWith($Prefix, [StringComparison]::Ordinal)) { continue }
        Assert-Success (Complete-Request (Start-Request DELETE @{ uploadId = Get-Text $upload UploadId } '' $key)) 'abort uploads'
    }
}

function Clear-Prefix([string]$Prefix) {
    $total, $pending = @{ deleted = [long]0 }, [Collections.Queue]::new()
    Invoke-Listing $Prefix {
        param($objects)
        $keys = foreach ($object in $objects) {
            $key = $object.Item('Key').InnerText
            if (-not $key.StartsWith($Prefix, [StringComparison]::Ordinal)) { throw "$Endpoint listed $key, which is not under $Prefix" }
            "<Object><Key>$([Security.SecurityElement]::Escape($key).Replace("`r", '&#13;'))</Key></Object>"
        }
        if ($keys) { $pending.Enqueue((Start-Request POST @{ delete = '' } "<Delete><Quiet>true</Quiet>$(-join $keys)</Delete>")) }
        if ($pending.Count -ge $Batches) { Complete-Deletion $pending.Dequeue() }
        $total.deleted += $objects.Count
    }
    while ($pending.Count) { Complete-Deletion $pending.Dequeue() }
    Clear-Upload $Prefix
    $total
}

function Remove-Bucket {
    if ($Bucket -cnotlike 'shakedown-*') { throw "will not remove ${Bucket}: its name does not start with shakedown-" }
    if ((Request-FirstKey).Code -eq 'NoSuchBucket') { return @{ deleted = 0 } }
    $total = Clear-Prefix ''
    $answer = Send-Request DELETE
    if ($answer.Code -ne 'NoSuchBucket') { Assert-Success $answer "remove the bucket $Bucket" }
    $total
}

try {
    $verb, $Endpoint, $Bucket, $Region, $trust, $prefix = [string[]]$args
    $usage = 'usage: bucket.ps1 create|adopt|reach|count|sweep|remove URL BUCKET REGION verify|insecure [PREFIX]'
    if ($args.Count -notin 5, 6 -or $trust -notin 'verify', 'insecure' -or $Endpoint -notmatch '^https?://') { throw $usage }
    if ($Bucket -notmatch '\A\w[\w.-]*\z') { throw "'$Bucket' is not the name of a bucket" }
    if (-not $env:S3_ACCESS_KEY -or -not $env:S3_SECRET_KEY) { throw 'S3_ACCESS_KEY and S3_SECRET_KEY must be set' }
    $Url, $Client = [Uri]$Endpoint, (New-Client ($trust -eq 'insecure'))
    $result = switch ($verb) {
        create { New-Bucket }
        adopt { Assert-Unused }
        reach { $null = Read-Listing (Request-FirstKey); @{ bucket = $Bucket } }
        count { Measure-Prefix $prefix }
        sweep { if ($prefix) { Clear-Prefix $prefix } else { throw 'sweep needs a prefix' } }
        remove { Remove-Bucket }
        default { throw $usage }
    }
    ConvertTo-Json $result -Compress
}
catch {
    [Console]::Error.WriteLine($_.Exception.Message)
    exit 1
}
