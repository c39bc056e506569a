use std::process::Command;

use planward_testkit::Outcome;

#[test]
fn each_shell_completes_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let outcome = Outcome::of(Command::new(crate::BINARY).args(["completions", shell]));
        outcome.exits(0).says("stacks").says("changed-since");
    }
}
