# SPDX-License-Identifier: GPL-3.0-or-later
# The record of what a job has made, written before it is made, and the removal of all that.

#AnsibleRequires -PowerShell .Step
#AnsibleRequires -PowerShell .Workspace

function New-Ledger { @{ token = [Guid]::NewGuid().ToString(); folders = @(); started = @(); undone = @(); receipts = @() } }

function Save-Ledger($Paths, $Ledger) { Write-Record $Paths.Ledger $Ledger -Durable }

function New-Receipt([string]$Kind, [string]$What, [bool]$Removed, [string]$Detail) {
    @{ kind = $Kind; what = $What; removed = $Removed; detail = $Detail }
}

function New-JobFolder($Paths, $Ledger, [string]$Folder) {
    if (-not (Test-FullPath $Folder)) { throw 'it is not the full path of a folder' }
    if (Test-Entry $Folder) { throw 'it exists already' }
    $before = $Ledger.folders
    $Ledger.folders += $Folder
    Save-Ledger $Paths $Ledger
    try { New-PrivateFolder $Folder }
    catch {
        $Ledger.folders = $before
        Save-Ledger $Paths $Ledger
        throw
    }
    try { Set-Marker $Folder $Ledger.token } catch { Remove-IfEmpty $Folder; throw }
}

function Get-ScratchFile($Paths, [string]$Name) {
    $path = [IO.Path]::Combine($Paths.Scratch, $Name)
    if (-not (Test-Inside $path $Paths.Scratch)) { throw "The job's file '$Name' lies outside its scratch folder." }
    $path
}

function Write-Scratch($Paths, $Job) {
    if (-not (Test-Entry $Paths.Scratch)) { New-PrivateFolder $Paths.Scratch }
    foreach ($file in $Job.files.PSObject.Properties) {
        $path = Get-ScratchFile $Paths $file.Name
        $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
        Write-TextFile $path $file.Value
        Set-FileAudience $path
    }
}

function Stop-RecordedProcess($Record, [string]$What, [string]$Detail) {
    if (Test-ProcessRecord $Record) { Stop-Process -Id $Record.pid -Force -ErrorAction Ignore }
    for ($turn = 0; $turn -lt 100 -and (Test-ProcessRecord $Record); $turn++) { [Threading.Thread]::Sleep(50) }
    New-Receipt process "$What (pid $($Record.pid))" (-not (Test-ProcessRecord $Record)) $Detail
}

function Stop-Orphan($Paths, [bool]$DryRun) {
    $what = "a process of job $($Paths.Id)"
    foreach ($record in @(Find-Orphan (Read-Record $Paths.Worker)).ForEach({ Get-ProcessRecord $_ })) {
        if ($DryRun) { New-Receipt process "$what (pid $($record.pid))" $false 'would be killed' }
        else { Stop-RecordedProcess $record $what 'it outlived its job' }
    }
}

function Get-PendingUndo($Job, $Ledger) {
    foreach ($step in $Job.undo) {
        $unmet = @($step.needs).Where({ $_ -cnotin $Ledger.started })
        if ($step.id -cnotin $Ledger.undone -and -not $unmet.Count) { $step }
    }
}

# Returns a receipt for each undo step that stays in the ledger.
function Invoke-Undo($Paths, $Job, $Ledger, [hashtable]$Secrets) {
    $pending = @(Get-PendingUndo $Job $Ledger)
    if ($pending) { Write-Scratch $Paths $Job }
    foreach ($step in $pending) {
        $outcome = Invoke-Step $step (New-StepContext $Paths.Scratch $Secrets)
        if ($outcome.exit_code -ne 0) {
            $said = "$($outcome.error)$($outcome.stderr)".Trim()
            $detail = if ($said) { $said.Substring([Math]::Max(0, $said.Length - 1000)) } else { "$($outcome.end) $($outcome.exit_code)".Trim() }
            New-Receipt undo $step.label $false $detail
            continue
        }
        $Ledger.undone += $step.id
        $Ledger.receipts += New-Receipt undo $step.label $true
        Save-Ledger $Paths $Ledger
    }
}

# Returns a receipt for each folder that stays in the ledger. The last goes first, as it may lie inside an earlier one.
function Remove-JobFolder($Paths, $Ledger) {
    $folders = @($Ledger.folders)
    [Array]::Reverse($folders)
    foreach ($folder in $folders) {
        try {
            if (Test-Marker $folder $Ledger.token) {
                Remove-Entry (Get-PlainPath $folder)
                $Ledger.receipts += New-Receipt folder $folder $true
            }
            elseif (Test-Entry $folder) { $Ledger.receipts += New-Receipt folder $folder $false "it does not carry this job's marker" }
            elseif (-not [IO.Directory]::Exists([IO.Path]::GetDirectoryName((Get-PlainPath $folder)))) { throw 'its parent folder is out of reach' }
        }
        catch { New-Receipt folder $folder $false (Get-Reason $_); continue }
        $Ledger.folders = @($Ledger.folders -cne $folder)
        Save-Ledger $Paths $Ledger
    }
}

# Undoes what a job that is no longer running has left. Settled is false while a later try may remove more.
function Clear-Job($Paths, [hashtable]$Secrets, [switch]$DryRun) {
    $job, $ledger = (Read-Record $Paths.Job), (Read-Record $Paths.Ledger)
    if (-not $ledger) { return @{ Settled = $true; Receipts = @() } }
    $processes = @(Stop-Orphan $Paths $DryRun)
    if ($DryRun) {
        $left = @(foreach ($step in Get-PendingUndo $job $ledger) { New-Receipt undo $step.label $false 'would be run' })
        $left += @($ledger.folders).Where({ Test-Marker $_ $ledger.token }).ForEach({ New-Receipt folder $_ $false 'would be removed' })
    }
    else {
        $left = @(try { Invoke-Undo $Paths $job $ledger $Secrets } catch { New-Receipt undo "the undo steps of $($Paths.Id)" $false (Get-Reason $_) })
        $left += @(Remove-JobFolder $Paths $ledger)
        try { Remove-Entry $Paths.Scratch } catch { $left += New-Receipt folder $Paths.Scratch $false (Get-Reason $_) }
    }
    @{ Settled = -not $left; Receipts = $processes + @($ledger.receipts) + $left }
}
