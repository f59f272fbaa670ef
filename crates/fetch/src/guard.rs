//! The address guard: which addresses a URL from a stranger may lead to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

/// What one request may reach.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Guard<'a> {
    /// The operator named this host.
    Open,
    /// Public addresses, and these networks.
    PublicAnd(&'a [IpNet]),
}

impl Guard<'_> {
    pub(crate) fn allows(self, address: IpAddr) -> bool {
        let Self::PublicAnd(networks) = self else { return true };
        let address = address.to_canonical();
        is_public(address) || networks.iter().any(|network| network.contains(&address))
    }
}

pub(crate) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

/// <https://www.iana.org/assignments/iana-ipv4-special-registry>
fn is_public_v4(address: Ipv4Addr) -> bool {
    const fn net(a: u8, b: u8, c: u8, length: u8) -> Ipv4Net {
        Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), length)
    }
    const SPECIAL: [Ipv4Net; 14] = [
        net(0, 0, 0, 8),
        net(10, 0, 0, 8),
        net(100, 64, 0, 10),
        net(127, 0, 0, 8),
        net(169, 254, 0, 16),
        net(172, 16, 0, 12),
        net(192, 0, 0, 24),
        net(192, 0, 2, 24),
        net(192, 88, 99, 24),
        net(192, 168, 0, 16),
        net(198, 18, 0, 15),
        net(198, 51, 100, 24),
        net(203, 0, 113, 24),
        net(224, 0, 0, 3),
    ];
    !SPECIAL.iter().any(|network| network.contains(&address))
}

/// <https://www.iana.org/assignments/iana-ipv6-special-registry>
fn is_public_v6(address: Ipv6Addr) -> bool {
    const fn net(a: u16, b: u16, length: u8) -> Ipv6Net {
        Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), length)
    }
    const GLOBAL_UNICAST: Ipv6Net = net(0x2000, 0, 3);
    const NAT64: Ipv6Net = net(0x64, 0xff9b, 96);
    const SPECIAL: [Ipv6Net; 4] =
        [net(0x2001, 0, 23), net(0x2001, 0xdb8, 32), net(0x2002, 0, 16), net(0x3fff, 0, 20)];

    if NAT64.contains(&address) {
        let [.., a, b, c, d] = address.octets();
        return is_public_v4(Ipv4Addr::new(a, b, c, d));
    }
    GLOBAL_UNICAST.contains(&address) && !SPECIAL.iter().any(|network| network.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(networks: &[&str], address: &str) -> bool {
        let networks: Vec<IpNet> = networks.iter().map(|text| text.parse().unwrap()).collect();
        Guard::PublicAnd(&networks).allows(address.parse().unwrap())
    }

    #[test]
    fn addresses_that_are_not_public_are_refused_in_every_form() {
        let refused = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.255.255 \
            192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 \
            64:ff9b::7f00:1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fe80::1 ff02::1";
        for address in refused.split_whitespace() {
            assert!(!allows(&[], address), "{address}");
        }
    }

    #[test]
    fn their_public_neighbours_are_allowed() {
        let allowed = "11.0.0.0 100.128.0.0 172.32.0.0 223.255.255.255 ::ffff:11.0.0.1 \
            64:ff9b::b00:1 2001:200::1 2a00::1";
        for address in allowed.split_whitespace() {
            assert!(allows(&[], address), "{address}");
        }
    }

    #[test]
    fn an_allowed_network_opens_its_own_addresses_only() {
        assert!(allows(&["127.0.0.2/32"], "127.0.0.2"));
        assert!(allows(&["127.0.0.2/32"], "::ffff:127.0.0.2"));
        assert!(!allows(&["127.0.0.2/32"], "127.0.0.1"));
    }
}
