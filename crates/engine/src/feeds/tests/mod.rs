//! The whole of polling, on a simulated clock and network.

mod checks;
mod client;
mod cursors;
mod discovery;
mod edits;
mod entries;
mod erasure;
mod identity;
mod isolation;
mod large;
mod merges;
mod mirrors;
mod month;
mod moves;
mod outages;
mod pauses;
mod platforms;
mod private;
mod publisher;
mod reasons;
mod service;
mod silent_limits;
mod stalls;
mod steps;
mod world;
mod wrong_clocks;
