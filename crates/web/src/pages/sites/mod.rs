mod activity;
pub mod list;
pub mod optouts;
mod overrides;
pub mod site;
