# SPDX-License-Identifier: GPL-3.0-or-later
# Reads a program's output without blocking, keeps its head and tail, and masks secrets.

$Limit = 16MB
$Half = $Limit / 2 - 64
$ShortEscapes = @{ 8 = 'b'; 9 = 't'; 10 = 'n'; 12 = 'f'; 13 = 'r'; 34 = '"'; 47 = '/'; 92 = '\\' }

# Matches each secret with any of its characters escaped in any way that JSON allows.
function New-Mask([hashtable]$Secrets) {
    $values = [string[]]@(foreach ($entry in $Secrets.GetEnumerator()) { if ("$($entry.Value)") { $entry.Value } })
    if (-not $values) { return }
    $values = @($values | Sort-Object -Property Length -Descending)
    $patterns = foreach ($value in $values) {
        -join $(foreach ($code in [int[]]$value.ToCharArray()) {
                $short = if ($ShortEscapes[$code]) { '\\' + $ShortEscapes[$code] + '|' }
                '(?:{0}\\u(?i:{1:x4})|\u{1:x4})' -f $short, $code
            })
    }
    @{ Pattern = [regex]::new($patterns -join '|'); Longest = 6 * $values[0].Length }
}

function Hide-Secret([string]$Text, $Mask) {
    if ($Mask) { $Mask.Pattern.Replace($Text, '********') } else { $Text }
}

function Open-Capture([IO.Stream]$Stream) {
    $chunk = [byte[]]::new(64KB)
    @{ Stream = $Stream; Chunk = $chunk; Kept = [IO.MemoryStream]::new(); Total = [long]0; Reading = $Stream.ReadAsync($chunk, 0, $chunk.Length) }
}

# Takes what has arrived, but not for ever: a program that floods its output must still meet its deadline.
function Update-Capture($Capture) {
    $kept = $Capture.Kept
    for ($turn = 0; $turn -lt 64 -and $Capture.Reading -and $Capture.Reading.IsCompleted; $turn++) {
        $count = if ($Capture.Reading.IsFaulted) { 0 } else { $Capture.Reading.Result }
        if (-not $count) { $Capture.Reading = $null; $Capture.Stream.Dispose(); return }
        $kept.Write($Capture.Chunk, 0, $count)
        $Capture.Total += $count
        if ($kept.Length -gt 1.5 * $Limit) {
            [Buffer]::BlockCopy($kept.GetBuffer(), $kept.Length - $Half, $kept.GetBuffer(), $Half, $Half)
            $kept.SetLength(2 * $Half)
        }
        $Capture.Reading = $Capture.Stream.ReadAsync($Capture.Chunk, 0, $Capture.Chunk.Length)
    }
}

function Test-Truncated($Capture) { $Capture.Total -gt $Limit }

function Get-CapturedText($Capture, $Mask) {
    $bytes, $length = $Capture.Kept.GetBuffer(), $Capture.Kept.Length
    if (-not (Test-Truncated $Capture)) { return Hide-Secret ([Text.Encoding]::UTF8.GetString($bytes, 0, $length)) $Mask }
    $head = Hide-Secret ([Text.Encoding]::UTF8.GetString($bytes, 0, $Half)) $Mask
    $tail = Hide-Secret ([Text.Encoding]::UTF8.GetString($bytes, $length - $Half, $Half)) $Mask
    # The cut may have split a secret, which the mask then misses.
    $margin = [int]$Mask.Longest
    $head.Substring(0, $head.Length - $margin) + "`n[...]`n" + $tail.Substring($margin)
}
