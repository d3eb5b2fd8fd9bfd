use std::fmt;
use std::sync::Arc;

/// A token or password. It neither prints nor serializes, and from the moment it is made
/// [`redact`](crate::redact) hides its value.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps `value` and makes it known to [`redact`](crate::redact).
    pub fn new(value: impl AsRef<str>) -> Self {
        crate::redact::remember(value.as_ref());
        Self(value.as_ref().into())
    }

    /// The value, for the one place that spends it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
