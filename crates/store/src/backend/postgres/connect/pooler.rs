//! Notices a pooler that passes server sessions from one client to another.
//!
//! Advisory locks and prepared statements belong to a session, so they would go astray behind it.
//! No pooler announces its mode, but two connections can see it without changing anything.

use super::link::ServerLink;

/// With the time, since two servers behind one address may use the same process id.
const WHICH_SESSION: &str =
    "SELECT pg_backend_pid() || ' ' || extract(epoch FROM pg_postmaster_start_time())";

/// An idle pooler shows itself in the first round. Other clients can hide it for a round, by
/// taking and freeing sessions at just the right moments.
const ROUNDS: usize = 8;

/// Both links lead to the same address.
pub(super) fn shares_sessions(link: &ServerLink, other: &ServerLink) -> Result<bool, String> {
    let ask_other = || {
        other.ask(WHICH_SESSION).map_err(|cause| {
            format!("{cause} on a second connection; a pooler may need a larger pool_size")
        })
    };
    let own = link.ask(WHICH_SESSION)?;
    for _ in 0..ROUNDS {
        // A pooler that takes its sessions in turn gives the same client another one. One that
        // takes the session it got back last, or has only one, gives ours to the other client.
        if link.ask(WHICH_SESSION)? != own || ask_other()? == own {
            return Ok(true);
        }
    }
    Ok(false)
}
