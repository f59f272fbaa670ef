//! Reading pages after their scripts have run.
//!
//! A page is fetched like any other, and its response then goes to a tab, in `drawing::draw`. What
//! the tab asks for becomes a *load*: a target that waits in its site's queue like all others, and
//! whose response is kept for the tabs that follow.

mod drawing;
mod loads;
mod page_loader;
mod rendering;
mod treatment;

pub(super) use rendering::{RenderEvent, Rendering};
