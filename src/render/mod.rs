//! Formats reviews for people.

pub mod comment;
