# SPDX-License-Identifier: GPL-3.0-or-later
# The address under test, the interface that holds it, and the ports in use.

#AnsibleRequires -PowerShell .FactsOnPosix
#AnsibleRequires -PowerShell .FactsOnWindows

function Resolve-Name([string]$Name) {
    $literal = $null
    if ([Net.IPAddress]::TryParse($Name, [ref]$literal)) { return $literal }
    if (-not $Name) { return }
    try {
        $lookup = [Net.Dns]::GetHostAddressesAsync($Name)
        # A host's own name also gives its link-local addresses, which are no use to a peer.
        if ($lookup.Wait(5000)) { $lookup.Result.Where({ -not $_.IsIPv6LinkLocal }) | Sort-Object -Property AddressFamily }
    }
    catch { }
}

function Find-Interface([Net.IPAddress]$Address) {
    foreach ($nic in [Net.NetworkInformation.NetworkInterface]::GetAllNetworkInterfaces()) {
        if ([Net.IPAddress]::IsLoopback($Address) -and $nic.NetworkInterfaceType -eq 'Loopback') { return $nic }
        foreach ($own in $nic.GetIPProperties().UnicastAddresses) {
            if ("$($own.Address.GetAddressBytes())" -eq "$($Address.GetAddressBytes())") { return $nic }
        }
    }
}

function Get-NicDescription($Nic, [Net.IPAddress]$Address) {
    $properties, $counters = $Nic.GetIPProperties(), $Nic.GetIPStatistics()
    $family = if ($Address.AddressFamily -eq 'InterNetwork') { $properties.GetIPv4Properties() } else { $properties.GetIPv6Properties() }
    $loopback = $Nic.NetworkInterfaceType -eq 'Loopback'
    $description = @{
        name = $Nic.Name; bond = $null; ports = 1; spreads = $false; driver = $null
        speed = $(if ($Nic.Speed -gt 0 -and -not $loopback) { [long]($Nic.Speed / 8) } else { $null })
        mtu = $(if ($family.Mtu -gt 0) { $family.Mtu } else { 65535 })  # Windows gives none for its loopback.
        errors = @{
            rx_errors = $counters.IncomingPacketsWithErrors; tx_errors = $counters.OutgoingPacketsWithErrors
            rx_dropped = $counters.IncomingPacketsDiscarded; tx_dropped = $counters.OutgoingPacketsDiscarded
        }
    }
    foreach ($fact in (Get-NicFact $Nic.Name $Nic.Description).GetEnumerator()) { $description[$fact.Key] = $fact.Value }
    $description
}

function Get-NetworkFact([string]$Address, [string]$Fallback) {
    $names = if ($Address) { $Address } else { $Fallback, "$env:SSH_CONNECTION".Split(' ')[2] }
    foreach ($name in $names) {
        foreach ($candidate in Resolve-Name $name) {
            $nic = Find-Interface $candidate
            if ($nic) { return @{ address = "$candidate"; nic = Get-NicDescription $nic $candidate } }
        }
    }
    @{ address = $null; nic = $null }
}

function Get-MacAddress {
    $nics = [Net.NetworkInformation.NetworkInterface]::GetAllNetworkInterfaces()
    $nics.Where({ $_.NetworkInterfaceType -ne 'Tunnel' }).ForEach({ "$($_.GetPhysicalAddress())" }) | Sort-Object -Unique
}

function Get-BusyPort([int]$Low, [int]$High) {
    $tables = [Net.NetworkInformation.IPGlobalProperties]::GetIPGlobalProperties()
    $connected = foreach ($connection in $tables.GetActiveTcpConnections()) { if ($connection.State -eq 'Established') { $connection.LocalEndPoint } }
    $ports = foreach ($end in @($connected) + $tables.GetActiveTcpListeners() + $tables.GetActiveUdpListeners()) {
        if ($end -and $end.Port -ge $Low -and $end.Port -le $High) { $end.Port }
    }
    $ports | Sort-Object -Unique
}
