//! The whole of polling, on a simulated clock and network.

mod checks;
mod entries;
mod month;
mod moves;
mod pauses;
mod platforms;
mod publisher;
mod reasons;
mod service;
mod silent_limits;
mod world;
