/// The value of a parameter. `into` makes one from an `i64`, an `f64`, a `bool` or a `&str`.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A whole number.
    Int(i64),
    /// A finite number.
    Float(f64),
    /// A switch.
    Bool(bool),
    /// A text.
    String(String),
}

macro_rules! value_from {
    ($($variant:ident: $source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(Int: i64, Float: f64, Bool: bool, String: &str);

/// One declared parameter. Only the broker reads all of it.
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
pub(crate) struct Param {
    pub name: String,
    pub doc: String,
    pub default: Value,
}

/// Hands a setup function its parameters. Each method declares one, with its default and a line for its users, and
/// returns its value. The broker refuses a value of the wrong type, and a name that was not declared.
#[derive(Default)]
pub struct Params<'a> {
    given: &'a [(&'a str, Value)],
    pub(crate) declared: Vec<Param>,
    refusal: Option<String>,
}

impl Params<'_> {
    /// Declares a whole number.
    pub fn int(&mut self, name: &str, default: i64, doc: &str) -> i64 {
        match self.declare(name, default.into(), doc) {
            Some(Value::Int(value)) => value,
            _ => default,
        }
    }

    /// Declares a finite number.
    pub fn float(&mut self, name: &str, default: f64, doc: &str) -> f64 {
        match self.declare(name, default.into(), doc) {
            Some(Value::Float(value)) => value,
            _ => default,
        }
    }

    /// Declares a switch.
    pub fn bool(&mut self, name: &str, default: bool, doc: &str) -> bool {
        match self.declare(name, default.into(), doc) {
            Some(Value::Bool(value)) => value,
            _ => default,
        }
    }

    /// Declares a text.
    pub fn string(&mut self, name: &str, default: &str, doc: &str) -> String {
        match self.declare(name, default.into(), doc) {
            Some(Value::String(value)) => value,
            _ => default.into(),
        }
    }

    /// Rejects the values. Whoever tried to set them sees the first reason given.
    pub fn refuse(&mut self, reason: &str) {
        let reason = if reason.is_empty() { "no reason given" } else { reason };
        self.refusal.get_or_insert_with(|| reason.into());
    }

    fn declare(&mut self, name: &str, default: Value, doc: &str) -> Option<Value> {
        let kind = std::mem::discriminant(&default);
        self.declared.push(Param { name: name.into(), doc: doc.into(), default });
        let (_, value) = self.given.iter().find(|(given, _)| *given == name)?;
        if std::mem::discriminant(value) != kind {
            self.refuse(&format!("parameter {name} has the wrong type"));
        }
        Some(value.clone())
    }
}

/// Returns the policy for the values, as the broker would make it, or the reason for which they are refused. Values
/// left out take their defaults.
///
/// ```
/// # use weir::{Params, Partitioner};
/// fn setup(params: &mut Params) -> Partitioner {
///     let target = params.int("target", 0, "where every key goes");
///     Partitioner::new(move |_| target as usize)
/// }
/// assert!(weir::configure(setup, &[("target", 3.into())]).is_ok());
/// assert!(weir::configure(setup, &[("target", "three".into())]).is_err());
/// assert!(weir::configure(setup, &[("tagret", 3.into())]).is_err());
/// ```
pub fn configure<P>(setup: fn(&mut Params) -> P, values: &[(&str, Value)]) -> Result<P, String> {
    let mut params = Params { given: values, ..Params::default() };
    let policy = setup(&mut params);
    for (name, _) in values {
        if !params.declared.iter().any(|param| param.name == *name) {
            params.refuse(&format!("there is no parameter {name}"));
        }
    }
    params.refusal.map_or(Ok(policy), Err)
}
