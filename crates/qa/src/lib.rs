//! Runs QA plans against a product and judges the evidence.
