//! Knows what is secret.
