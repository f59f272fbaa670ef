use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use hickory_resolver::config::{LookupIpStrategy, ResolveHosts, ResolverConfig, ResolverOpts};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::{Hosts, TokioResolver, system_conf};
use url::Host;

use crate::Error;
use crate::lane::Requester;
use crate::slots::SlotBudget;

/// Enough for each lane to have a share.
const FEWEST_LOOKUPS: usize = 4;

pub(super) struct Dns {
    /// Read on first use: a command that names only addresses never needs the system's settings.
    sources: OnceLock<Sources>,
    /// A lookup takes more sockets than the one that its request has a right to.
    lookups: Arc<SlotBudget>,
}

struct Sources {
    hosts: Hosts,
    resolver: Result<TokioResolver, NetError>,
}

impl Dns {
    pub(super) fn new(sockets: usize) -> Self {
        Self {
            sources: OnceLock::new(),
            lookups: SlotBudget::new(sockets.div_ceil(16).max(FEWEST_LOOKUPS)),
        }
    }

    /// IPv4 comes first, since more machines lack a working IPv6 route than the other way round.
    pub(super) async fn resolve(
        &self,
        host: &Host<&str>,
        requester: Requester<'_>,
    ) -> Result<Vec<IpAddr>, Error> {
        let host = match *host {
            Host::Ipv4(address) => return Ok(vec![address.into()]),
            Host::Ipv6(address) => return Ok(vec![address.to_canonical()]),
            Host::Domain(name) => name,
        };
        let unknown = || Error::NoSuchHost { host: host.to_owned() };
        let failure = |error: &NetError| {
            if error.is_no_records_found() {
                return unknown();
            }
            Error::Dns { host: host.to_owned(), cause: error.to_string() }
        };
        let name = Name::from_ascii(host).map_err(|_| unknown())?;
        let sources = self.sources.get_or_init(Sources::of_system);
        let mut addresses = sources.listed(&name);
        if addresses.is_empty() {
            let resolver = sources.resolver.as_ref().map_err(failure)?;
            let stopped = requester.stopwatch.stop();
            let turn = self.lookups.take(requester.lane).await;
            drop(stopped);
            let found = turn.unless_recalled(requester.stopwatch, resolver.lookup_ip(name)).await;
            let found = found.ok_or(Error::GaveWay)?.map_err(|error| failure(&error))?;
            addresses.extend(found.iter().map(|address| address.to_canonical()));
        }
        addresses.sort_by_key(IpAddr::is_ipv6);
        if addresses.is_empty() { Err(unknown()) } else { Ok(addresses) }
    }
}

impl Sources {
    /// A machine without name servers still knows `localhost` and its hosts file.
    fn of_system() -> Self {
        let (config, options) = system_conf::read_system_conf().unwrap_or_default();
        Self::new(Hosts::from_system().unwrap_or_default(), config, options)
    }

    fn new(hosts: Hosts, config: ResolverConfig, mut options: ResolverOpts) -> Self {
        options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        options.use_hosts_file = ResolveHosts::Never;
        let builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
        Self { hosts, resolver: builder.with_options(options).build() }
    }

    /// A name in the hosts file has the addresses listed there and no others. Left to itself, the
    /// resolver would ask the network for the family that is missing.
    fn listed(&self, name: &Name) -> Vec<IpAddr> {
        let queries =
            [RecordType::A, RecordType::AAAA].map(|kind| Query::query(name.clone(), kind));
        let found: Vec<_> =
            queries.iter().filter_map(|query| self.hosts.lookup_static_host(query)).collect();
        let records = found.iter().flat_map(|lookup| lookup.answers());
        records.filter_map(|record| Some(record.data.ip_addr()?.to_canonical())).collect()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use hickory_resolver::config::NameServerConfig;
    use hickory_resolver::proto::op::{Message, OpCode, ResponseCode};
    use hickory_resolver::proto::rr::{RData, Record};
    use tokio::net::UdpSocket;

    use super::*;
    use crate::lane::Lane;
    use crate::stopwatch::Stopwatch;

    /// Names that start with `my_` have an address of each family, `broken` ones fail, and `silent`
    /// ones get no answer.
    async fn name_server(socket: UdpSocket) {
        let mut packet = [0; 512];
        while let Ok((length, peer)) = socket.recv_from(&mut packet).await {
            let request = Message::from_vec(&packet[..length]).unwrap();
            let query = request.queries[0].clone();
            let (name, mut reply) =
                (query.name().to_ascii(), Message::response(request.metadata.id, OpCode::Query));
            if name.starts_with("my_") {
                let address = if query.query_type() == RecordType::A { "127.0.0.5" } else { "::1" };
                let data = RData::from(address.parse::<IpAddr>().unwrap());
                reply.add_answer(Record::from_rdata(query.name().clone(), 60, data));
            } else if name.starts_with("silent") {
                continue;
            } else if name.starts_with("broken") {
                reply.metadata.response_code = ResponseCode::ServFail;
            } else {
                reply.metadata.response_code = ResponseCode::NXDomain;
            }
            reply.add_query(query);
            socket.send_to(&reply.to_vec().unwrap(), peer).await.unwrap();
        }
    }

    async fn dns() -> Dns {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let mut server = NameServerConfig::udp([127, 0, 0, 1].into());
        server.connections[0].port = socket.local_addr().unwrap().port();
        tokio::spawn(name_server(socket));

        let mut hosts = Hosts::default();
        hosts.read_hosts_conf(&b"127.0.0.9 staging.example.org"[..]).unwrap();
        let config = ResolverConfig::from_name_servers(vec![server]);
        let mut options = ResolverOpts::default();
        options.timeout = mannerly_policy::HOUR;
        Dns { sources: Sources::new(hosts, config, options).into(), ..Dns::new(16) }
    }

    async fn resolve_in(lane: Lane, dns: &Dns, name: &str) -> Result<String, Error> {
        let requester = Requester { lane, stopwatch: &Stopwatch::start() };
        Ok(format!("{:?}", dns.resolve(&Host::Domain(name), requester).await?))
    }

    async fn resolve(name: &str) -> Result<String, Error> {
        resolve_in(Lane::Ordinary, &dns().await, name).await
    }

    #[tokio::test]
    async fn lookups_that_hang_in_either_lane_leave_a_turn_for_a_prompt_site() {
        for lane in [Lane::Ordinary, Lane::Prompt] {
            let dns = dns().await;
            let hanging = (0..FEWEST_LOOKUPS).map(|_| resolve_in(lane, &dns, "silent.example.org"));
            tokio::select! {
                biased;
                ended = join_all(hanging) => panic!("{ended:?}"),
                found = resolve_in(Lane::Prompt, &dns, "my_blog.example.org") => found.unwrap(),
            };
        }
    }

    #[tokio::test]
    async fn the_hosts_file_comes_before_the_name_server_and_ipv4_before_ipv6() {
        assert_eq!(resolve("staging.example.org").await.unwrap(), "[127.0.0.9]");
        assert_eq!(resolve("my_blog.example.org").await.unwrap(), "[127.0.0.5, ::1]");
    }

    #[tokio::test]
    async fn a_name_that_does_not_exist_is_told_from_a_name_server_that_fails() {
        assert!(matches!(resolve("missing.example.org").await, Err(Error::NoSuchHost { .. })));
        assert!(matches!(resolve("broken.example.org").await, Err(Error::Dns { .. })));
    }
}
