//! The environment, as `workhorse_remote` asks for it.

use std::path::Path;

use workhorse_process::Secret;
use workhorse_remote::Machine;

use crate::environment::Environment;

impl Machine for Environment {
    fn launch_dir(&self) -> &Path {
        &self.launch_dir
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.text(name)
    }

    fn secrets(&self) -> &[Secret] {
        &self.secrets
    }
}
