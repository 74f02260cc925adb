//! Limits how often each token may call this process.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use crate::{Error, Result, codes};

const MINUTE: Duration = Duration::from_secs(60);

/// A minute's worth of requests may come at once; after that they are let in evenly.
pub(crate) struct RateLimit {
    per_minute: u32,
    /// For each token, when its allowance will be full again. Each request moves this on by a minute divided by the
    /// limit.
    used_until: Mutex<HashMap<String, Instant>>,
}

impl RateLimit {
    pub(crate) fn per_minute(per_minute: u32) -> Self {
        Self { per_minute, used_until: Mutex::default() }
    }

    pub(crate) fn take(&self, token: &str) -> Result<()> {
        self.take_at(token, Instant::now()).map_err(|wait| {
            let message = format!("This token has made more than {} requests in a minute.", self.per_minute);
            Error::new(codes::RATE_LIMITED, message, "Wait for retry_after_ms, then call again.").with_retry_after(wait)
        })
    }

    fn take_at(&self, token: &str, now: Instant) -> Result<(), Duration> {
        let Some(cost) = MINUTE.checked_div(self.per_minute) else { return Ok(()) };
        let mut tokens = self.used_until.lock().unwrap_or_else(PoisonError::into_inner);
        let used_until = tokens.entry(token.to_owned()).or_insert(now);
        let after = now.max(*used_until) + cost;
        if after > now + MINUTE {
            return Err(after - (now + MINUTE));
        }
        *used_until = after;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_uses_up_one_tokens_allowance_until_time_restores_it() {
        let (limit, start) = (RateLimit::per_minute(3), Instant::now());
        assert_eq!([(); 3].map(|()| limit.take_at("a", start)), [Ok(()); 3]);
        assert_eq!(limit.take_at("a", start), Err(Duration::from_secs(20)));
        assert_eq!(limit.take_at("b", start), Ok(()));
        assert_eq!(limit.take_at("a", start + Duration::from_secs(20)), Ok(()));
    }
}
