//! Tests of the real binary, with real PTYs, git and SQLite. One binary, since each costs a link.

mod harness;

mod access;
mod agent_tools;
mod agents;
mod attach;
mod chaos;
mod checklists;
mod faults;
mod holds;
mod jobs;
mod landing;
mod limits;
mod logs;
mod merging;
mod nights;
mod notifying;
mod octogent;
mod order;
mod owner;
mod permissions;
mod prompts;
mod pull_requests;
mod queue;
mod record;
mod review;
mod runners;
mod setting_up;
mod solve;
mod supervision;
mod survival;
mod swarm;
mod terminal_socket;
mod terminals;
mod terms;
mod upgrades;
