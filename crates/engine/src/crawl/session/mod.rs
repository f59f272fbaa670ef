//! A crawl that signs in, by a cookie file or by the site's form.
//!
//! Start reading at `Session::send_page`. `Login::sign_in` submits the form, and
//! `Session::settle` finds out whether the site has signed the crawl out.

mod answers;
mod client;

mod login;
mod secrets;
mod state;
mod supervision;
mod verdict;
mod witnesses;

pub(super) use secrets::{Secrets, SignInOptions};
pub(super) use supervision::Session;
