//! Turns through the public API: on real processes, and on a virtual clock.

mod desk;
mod stand_ins;
mod supervision;
