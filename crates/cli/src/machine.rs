//! The environment, as `workhorse_remote` asks for it.

use std::path::Path;

use workhorse_remote::Machine;

use crate::environment::Environment;
use crate::secrets;

impl Machine for Environment {
    fn launch_dir(&self) -> &Path {
        &self.launch_dir
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.text(name)
    }

    fn secrets(&self) -> Vec<String> {
        secrets::by_name(self).collect()
    }
}
