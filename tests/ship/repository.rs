//! A Git repository on disk, for `planward init`. Also used by `live`.

use std::ops::Deref;

use planward_testkit::Outcome;

use crate::project::Project;

pub const ACTION: &str = "acme/planward@0123456789abcdef0123456789abcdef01234567";

pub struct Repository(Project);

impl Deref for Repository {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Repository {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Project::with(files);
        project.git(&["init", "--initial-branch=main"]);
        Self(project)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path)).unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.planward(args))
    }

    pub fn init(&self, args: &[&str]) -> Outcome {
        self.run(&[&["init", "--action", ACTION], args].concat())
    }
}
