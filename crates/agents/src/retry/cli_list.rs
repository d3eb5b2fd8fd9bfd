use std::cell::Cell;

use jiff::Timestamp;
use workhorse_engine::agent::Usage;

use crate::price::has_tokens;
use crate::{Billing, Launcher, Price};

/// The CLIs of a run in order of preference, and until when each rests at a usage cap.
///
/// A cap belongs to an account, so all turns share this. It is not stored: a restart may bring
/// another login, and asking a capped CLI again costs nothing.
pub(crate) struct CliList {
    first: Member,
    fallbacks: Vec<Member>,
}

struct Member {
    launcher: Box<dyn Launcher>,
    rests_until: Cell<Timestamp>,
    /// Its last launch that used tokens had no cost, as when a CLI does not know its model.
    gave_no_cost: Cell<bool>,
}

impl CliList {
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

    /// Another CLI than the first, for a second opinion.
    pub(super) fn second(&self) -> Option<&str> {
        self.fallbacks.first().map(|member| member.launcher.name())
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

    /// The CLIs whose cost must come from a price.
    pub(crate) fn in_need_of_prices(&self) -> impl Iterator<Item = &str> {
        let needs =
            |member: &&Member| member.launcher.billing() == Billing::Tokens || member.gave_no_cost.get();
        self.members().filter(needs).map(|member| member.launcher.name())
    }

    /// What a launch of this CLI used, with its cost if that can be known.
    pub(super) fn priced(&self, name: &str, usage: Usage, price: Option<Price>) -> Usage {
        let Some(member) = self.members().find(|member| member.launcher.name() == name) else { return usage };
        if has_tokens(&usage) {
            member.gave_no_cost.set(usage.total_cost_usd.is_none());
        }
        price.map_or(usage, |price| price.fill_in(usage, member.launcher.billing()))
    }

    fn members(&self) -> impl Iterator<Item = &Member> {
        std::iter::once(&self.first).chain(&self.fallbacks)
    }
}

impl Member {
    fn new(launcher: Box<dyn Launcher>) -> Self {
        Self { launcher, rests_until: Cell::new(Timestamp::MIN), gave_no_cost: Cell::new(false) }
    }
}
