//! Works out strings that are built from constants, such as a path or a state's key.

use super::{Expr, paths};

/// Locals can refer to each other in a circle, or double in size at each step.
const MAX_STEPS: u32 = 200;

/// What the names and functions in an expression stand for.
pub trait Scope {
    /// The expression that a reference such as `local.region` leads to.
    fn lookup(&self, names: &[String]) -> Option<Expr>;

    /// The result of a function that only this scope knows.
    fn call(&self, _function: &str, _arguments: &[String]) -> Option<String> {
        None
    }
}

/// The string that `expr` gives. `None` if it takes a run of Terraform to know.
pub fn text_of(expr: &Expr, scope: &impl Scope) -> Option<String> {
    evaluate(expr, scope, &mut { MAX_STEPS })
}

fn evaluate(expr: &Expr, scope: &impl Scope, steps_left: &mut u32) -> Option<String> {
    *steps_left = steps_left.checked_sub(1)?;
    let mut each = |parts: &[Expr]| -> Option<Vec<String>> {
        parts
            .iter()
            .map(|part| evaluate(part, scope, steps_left))
            .collect()
    };
    match expr {
        Expr::Text(text) => Some(text.clone()),
        Expr::Template(parts) => Some(each(parts)?.concat()),
        Expr::Reference(names) => evaluate(&scope.lookup(names)?, scope, steps_left),
        Expr::Call(function, arguments) => match (function.as_str(), each(arguments)?.as_slice()) {
            ("dirname", [path]) if path.rfind('/') == Some(0) => Some("/".into()),
            ("dirname", [path]) => Some(paths::shown(paths::split(path).0).into()),
            ("basename", [path]) => Some(paths::split(path).1.into()),
            ("abspath" | "tostring", [text]) => Some(text.clone()),
            (function, arguments) => scope.call(function, arguments),
        },
        Expr::Null | Expr::List(_) | Expr::Object(_) | Expr::Other(..) => None,
    }
}
