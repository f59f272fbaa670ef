//! What a token, a sign-in link or a session opens. The database is asked each time, so that every
//! node knows of a new or revoked token at once.

use std::collections::HashSet;
use std::time::Duration;

use mannerly_fetch::Clock;
use mannerly_policy::{DAY, HOUR, SECOND};
use mannerly_store::Store;
use mannerly_store::sign_ins::{self, SignIn};
use mannerly_store::tokens::{self, SecretHash, Token, TokenId};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use ring::hmac;
use subtle::ConstantTimeEq;
use tokio::time::{sleep, timeout};

use super::{Access, Secret};
use crate::Result;

pub const SESSION_LIFETIME: Duration = DAY.saturating_mul(14);
const TICKET_LIFETIME: Duration = HOUR;
const REVOCATION_POLL: Duration = SECOND.saturating_mul(2);
/// How long health checks and metrics wait for a database that may be away.
pub(crate) const PROBE_TIMEOUT: Duration = SECOND.saturating_mul(3);

/// The result of a successful authentication.
#[derive(Debug, Clone, Copy)]
pub struct Grant {
    pub access: Access,
    /// `None` for the operator's token and sign-in link, which are not revoked through the database.
    token: Option<TokenId>,
}

impl Grant {
    fn of(token: Token) -> Self {
        let access = if token.read_only { Access::ReadOnly } else { Access::Full };
        Self { access, token: Some(token.id) }
    }
}

const OPERATOR: Grant = Grant { access: Access::Full, token: None };

#[derive(Clone, Copy)]
enum PassKind {
    /// A sign-in link carries it, and it buys a session.
    Ticket,
    /// A browser keeps it.
    Session,
}

pub struct Authenticator {
    store: Store,
    clock: Clock,
    /// `MANNERLY_TOKEN`.
    operator_token: Option<Secret>,
    /// The tokens that were good when they last asked for the metrics.
    scrapers: Mutex<HashSet<SecretHash>>,
}

impl Authenticator {
    pub(crate) fn new(store: Store, clock: Clock, operator_token: Option<Secret>) -> Self {
        Self { store, clock, operator_token, scrapers: Mutex::default() }
    }

    /// Whether any token opens the API.
    pub async fn has_tokens(&self) -> Result<bool> {
        let stored = self.store.read(tokens::list).await?;
        Ok(self.operator_token.is_some() || !stored.is_empty())
    }

    pub async fn token(&self, offered: &str) -> Result<Option<Grant>> {
        if self.is_operator_token(offered) {
            return Ok(Some(OPERATOR));
        }
        let hash = SecretHash::of(offered);
        let stored = self.store.read(move |tx| tokens::by_hash(tx, &hash)).await?;
        Ok(stored.map(Grant::of))
    }

    /// The metrics tell that the database is away, so a scraper is then judged as it was last time.
    pub async fn token_for_metrics(&self, offered: &str) -> Result<Option<Grant>> {
        let hash = SecretHash::of(offered);
        let is_known = self.scrapers.lock().contains(&hash);
        let grant = if is_known {
            match timeout(PROBE_TIMEOUT, self.token(offered)).await {
                Ok(Ok(grant)) => grant,
                Ok(Err(_)) | Err(_) => Some(Grant { access: Access::ReadOnly, token: None }),
            }
        } else {
            self.token(offered).await?
        };
        if grant.is_some() {
            self.scrapers.lock().insert(hash);
        } else {
            self.scrapers.lock().remove(&hash);
        }
        Ok(grant)
    }

    /// Returns once the grant's token has been revoked, or the database cannot say.
    pub async fn revoked(&self, grant: Grant) {
        let Some(id) = grant.token else { return std::future::pending().await };
        loop {
            sleep(REVOCATION_POLL).await;
            let token = self.store.read(move |tx| tokens::get(tx, id)).await;
            if !matches!(token, Ok(Some(_))) {
                return;
            }
        }
    }

    pub(crate) async fn issue_ticket(&self) -> Result<Secret> {
        self.issue(PassKind::Ticket, OPERATOR, TICKET_LIFETIME).await
    }

    pub async fn ticket(&self, offered: &str) -> Result<Option<Grant>> {
        self.pass(PassKind::Ticket, offered).await
    }

    /// The session can do what `grant` can, and ends with its token.
    pub async fn start_session(&self, grant: Grant) -> Result<Secret> {
        self.issue(PassKind::Session, grant, SESSION_LIFETIME).await
    }

    pub async fn session(&self, offered: &str) -> Result<Option<Grant>> {
        self.pass(PassKind::Session, offered).await
    }

    pub async fn end_session(&self, session: &str) -> Result<()> {
        let hash = self.pass_hash(PassKind::Session, session);
        Ok(self.store.write(move |tx| sign_ins::remove(tx, &hash)).await?)
    }

    /// Keeps a message for the session's next page, whichever node shows that.
    pub async fn leave_flash(&self, session: &str, flash: String) -> Result<()> {
        let hash = self.pass_hash(PassKind::Session, session);
        Ok(self.store.write(move |tx| sign_ins::set_flash(tx, &hash, Some(&flash))).await?)
    }

    pub async fn take_flash(&self, session: &str) -> Result<Option<String>> {
        let hash = self.pass_hash(PassKind::Session, session);
        let flash = self.store.read(move |tx| sign_ins::flash(tx, &hash)).await?;
        if flash.is_some() {
            let hash = self.pass_hash(PassKind::Session, session);
            self.store.write(move |tx| sign_ins::set_flash(tx, &hash, None)).await?;
        }
        Ok(flash)
    }

    async fn issue(&self, kind: PassKind, grant: Grant, lifetime: Duration) -> Result<Secret> {
        let (secret, now) = (Secret::random(), self.clock.now());
        let hash = self.pass_hash(kind, secret.reveal());
        let pass = SignIn { token: grant.token, expires_at: now + lifetime };
        let write = self.store.write(move |tx| {
            sign_ins::remove_expired(tx, now)?;
            sign_ins::insert(tx, &hash, &pass)
        });
        write.await?;
        Ok(secret)
    }

    async fn pass(&self, kind: PassKind, offered: &str) -> Result<Option<Grant>> {
        let (hash, now) = (self.pass_hash(kind, offered), self.clock.now());
        let store = &self.store;
        let Some(pass) = store.read(move |tx| sign_ins::unexpired(tx, &hash, now)).await? else {
            return Ok(None);
        };
        let Some(id) = pass.token else { return Ok(Some(OPERATOR)) };
        let token = store.read(move |tx| tokens::get(tx, id)).await?;
        Ok(token.map(Grant::of))
    }

    /// Keyed with the operator's token, so that a change of that ends every link and session.
    fn pass_hash(&self, kind: PassKind, secret: &str) -> SecretHash {
        let key = self.operator_token.as_ref().map_or("", Secret::reveal);
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        let purpose = match kind {
            PassKind::Ticket => "ticket",
            PassKind::Session => "session",
        };
        SecretHash::of(hmac::sign(&key, format!("{purpose} {secret}").as_bytes()))
    }

    /// Digests are compared, so the time taken gives away neither content nor length.
    fn is_operator_token(&self, offered: &str) -> bool {
        let Some(token) = &self.operator_token else { return false };
        let [ours, theirs] = [token.reveal(), offered].map(|text| digest(&SHA256, text.as_bytes()));
        ours.as_ref().ct_eq(theirs.as_ref()).into()
    }
}
