//! The addresses of a document's namespaces, each kept once.

use std::sync::Arc;

use super::unescape;
use crate::text::one_line;

const MAX_ADDRESS_BYTES: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(super) struct AddressId(u8);

#[derive(Debug, Default)]
pub(super) struct Addresses(Vec<Arc<str>>);

impl Addresses {
    /// `None` for one that is empty or too long, and once there are too many.
    pub fn add(&mut self, written: &str) -> Option<AddressId> {
        if written.is_empty() || written.len() > MAX_ADDRESS_BYTES {
            return None;
        }
        let address = one_line(&unescape(written));
        let known = self.0.iter().position(|known| **known == *address);
        let id = u8::try_from(known.unwrap_or(self.0.len())).ok()?;
        if known.is_none() {
            self.0.push(address.into());
        }
        Some(AddressId(id))
    }

    pub fn get(&self, id: AddressId) -> Arc<str> {
        self.0[usize::from(id.0)].clone()
    }

    pub fn memory(&self) -> usize {
        self.0.iter().map(|address| address.len()).sum()
    }
}
