//! Creating, listing and revoking the tokens of a database.

use mannerly_fetch::Clock;
use mannerly_policy::Note;
use mannerly_store::Store;
use mannerly_store::tokens::{self, SecretHash, Token};

use super::{Access, Secret};
use crate::{Error, Result};

const LONGEST_NAME: usize = 100;

#[derive(Clone)]
pub struct Tokens {
    pub(crate) store: Store,
    pub(crate) clock: Clock,
}

impl Tokens {
    /// The secret cannot be had again.
    pub async fn create(&self, name: &str, access: Access) -> Result<(Token, Secret)> {
        check_name(name)?;
        let secret = Secret::random();
        let (owned, hash, now) =
            (name.to_owned(), SecretHash::of(secret.reveal()), self.clock.now());
        let read_only = access == Access::ReadOnly;
        let insert = self.store.write(move |tx| tokens::insert(tx, &owned, &hash, read_only, now));
        let Some(token) = insert.await? else {
            let why =
                format!("a token is named {name:?} already; revoke it, or choose another name");
            return Err(Error::Conflict(Note::new("token_exists", why)));
        };
        Ok((token, secret))
    }

    pub async fn list(&self) -> Result<Vec<Token>> {
        Ok(self.store.read(tokens::list).await?)
    }

    /// Also ends the sessions that it bought.
    pub async fn revoke(&self, name: &str) -> Result<Token> {
        let owned = name.to_owned();
        let removed = self.store.write(move |tx| tokens::remove(tx, &owned)).await?;
        // The name is not quoted: people paste the token itself here.
        let why = "no token has that name; `mannerly tokens list` shows the names";
        removed.ok_or_else(|| Error::NotFound(Note::new("no_such_token", why)))
    }
}

fn check_name(name: &str) -> Result<()> {
    let fits = (1..=LONGEST_NAME).contains(&name.chars().count());
    if fits && name.trim() == name && !name.contains(char::is_control) {
        return Ok(());
    }
    let why = format!(
        "a token's name has 1 to {LONGEST_NAME} characters, no control characters, and no space \
         at either end"
    );
    Err(Error::Invalid(Note::new("bad_token_name", why)))
}
