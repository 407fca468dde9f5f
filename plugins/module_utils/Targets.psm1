# SPDX-License-Identifier: GPL-3.0-or-later
# Whether a target is still the file system that was surveyed. If not, its path leads to some other disk.

#AnsibleRequires -PowerShell .FactsOnPosix
#AnsibleRequires -PowerShell .FactsOnWindows

# Says which of the targets is lost, if any. Throws if that cannot be told.
function Find-LostTarget($Targets) {
    foreach ($target in $Targets) {
        if (-not [IO.Directory]::Exists($target.path) -or (Get-FileSystemId $target.path) -cne $target.fs_id) {
            return "$($target.path) is not the file system that was surveyed"
        }
    }
}

function Select-StepTarget($Step, $Targets) { @($Targets).Where({ $_ -and $_.path -cin $Step.targets }) }

function Select-FolderTarget([string]$Folder, $Targets) { @($Targets).Where({ $_ -and $Folder -cin $_.folders }) }

# The file system that a folder is on, or would be on. Nothing if its drive or share is out of reach.
function Get-FileSystemAround([string]$Folder) {
    do { $Folder = [IO.Path]::GetDirectoryName($Folder) } while ($Folder -and -not [IO.Directory]::Exists($Folder))
    if ($Folder) { Get-FileSystemId $Folder }
}
