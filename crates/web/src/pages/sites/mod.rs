mod activity;
pub mod list;
pub mod optouts;
pub mod overrides;
pub mod site;
