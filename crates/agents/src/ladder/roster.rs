use std::cell::Cell;

use jiff::Timestamp;

use crate::Launcher;

/// The CLIs of a run in order of preference, and until when each rests at a usage cap.
///
/// A cap belongs to an account, so all turns share this. It is not stored: a restart may bring
/// another login, and asking a capped CLI again costs nothing.
pub(crate) struct Roster {
    first: Member,
    fallbacks: Vec<Member>,
}

struct Member {
    launcher: Box<dyn Launcher>,
    rests_until: Cell<Timestamp>,
}

impl Roster {
    pub(crate) fn new(first: Box<dyn Launcher>) -> Self {
        Self { first: Member::new(first), fallbacks: Vec::new() }
    }

    pub(crate) fn add(&mut self, fallback: Box<dyn Launcher>) {
        if self.named(fallback.name()).is_none() {
            self.fallbacks.push(Member::new(fallback));
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &dyn Launcher> {
        self.members().map(|member| &*member.launcher)
    }

    /// The CLI for the next launch: the `holder` of the work so far, else the first that is free.
    /// When none is, it is the one that rests the shortest, with the end of its rest.
    pub(crate) fn choose(&self, holder: Option<&str>, now: Timestamp) -> (&dyn Launcher, Option<Timestamp>) {
        let rank =
            |member: &&Member| (member.rests_until.get().max(now), holder != Some(member.launcher.name()));
        let member = self.members().min_by_key(rank).unwrap_or(&self.first);
        (&*member.launcher, Some(member.rests_until.get()).filter(|until| *until > now))
    }

    pub(super) fn named(&self, name: &str) -> Option<&dyn Launcher> {
        self.all().find(|launcher| launcher.name() == name)
    }

    pub(super) fn count(&self) -> u32 {
        self.members().map(|_| 1).sum()
    }

    pub(super) fn rest(&self, name: &str, until: Timestamp) {
        for member in self.members().filter(|member| member.launcher.name() == name) {
            member.rests_until.set(until);
        }
    }

    fn members(&self) -> impl Iterator<Item = &Member> {
        std::iter::once(&self.first).chain(&self.fallbacks)
    }
}

impl Member {
    fn new(launcher: Box<dyn Launcher>) -> Self {
        Self { launcher, rests_until: Cell::new(Timestamp::MIN) }
    }
}
