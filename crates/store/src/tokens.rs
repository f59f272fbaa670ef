//! API tokens. Only their hashes are stored, so a copy of the database opens nothing.

use mannerly_policy::Time;
use ring::digest::{SHA256, digest};
use serde::Serialize;

use crate::sql::{from_row, id_type, params, value_column};
use crate::{Result, Tx};

id_type!(TokenId);

/// A secret's SHA-256. Stored secrets are long and random, so it needs no salt and no stretching.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SecretHash(Vec<u8>);

impl SecretHash {
    pub fn of(secret: impl AsRef<[u8]>) -> Self {
        Self(digest(&SHA256, secret.as_ref()).as_ref().to_vec())
    }
}

value_column!(SecretHash: Blob, |hash| hash.0.as_slice().into(),
    |bytes| Some(Self(bytes.into_owned())));

#[derive(Debug, Clone, Serialize)]
pub struct Token {
    #[serde(skip)]
    pub id: TokenId,
    pub name: String,
    pub read_only: bool,
    pub created_at: Time,
}

const COLUMNS: &str = "id, name, read_only, created_at";

from_row!(Token: id, name, read_only, created_at);

/// `None` if the name is taken.
pub fn insert(
    tx: &Tx,
    name: &str,
    hash: &SecretHash,
    read_only: bool,
    now: Time,
) -> Result<Option<Token>> {
    let sql = format!(
        "INSERT INTO tokens (name, hash, read_only, created_at) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT (name) DO NOTHING RETURNING {COLUMNS}"
    );
    tx.optional(&sql, params![name, hash, read_only, now])
}

pub fn get(tx: &Tx, id: TokenId) -> Result<Option<Token>> {
    tx.optional(&format!("SELECT {COLUMNS} FROM tokens WHERE id = ?1"), params![id])
}

pub fn by_hash(tx: &Tx, hash: &SecretHash) -> Result<Option<Token>> {
    tx.optional(&format!("SELECT {COLUMNS} FROM tokens WHERE hash = ?1"), params![hash])
}

pub fn list(tx: &Tx) -> Result<Vec<Token>> {
    tx.all(&format!("SELECT {COLUMNS} FROM tokens ORDER BY name"), &[])
}

/// Also ends the sessions that were made with it.
pub fn remove(tx: &Tx, name: &str) -> Result<Option<Token>> {
    tx.optional(&format!("DELETE FROM tokens WHERE name = ?1 RETURNING {COLUMNS}"), params![name])
}
