//! Chooses C++ identifiers that no keyword, macro, inherited member or other name stands in the way of.

use std::collections::HashSet;

const KEYWORDS: &str = "
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline
    int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq";

/// Lower-case macros of compilers, the C library and `windows.h`.
const MACROS: &str = "
    alloca assert errno far i386 interface linux max min near offsetof setjmp small stderr stdin stdout unix
    va_arg va_copy va_end va_start";

/// What generated code names, and what an entity's class inherits.
const USED: &str = "
    Entity Lane Rpc Self TypedEntity all authority describe get get_item get_state has_authority id item_count
    main owner push_item remove_item schema set set_item set_state spawn std type
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

/// A namespace may not share a name with a function of the C library. These are the ones that are words.
const GLOBALS: &str = "
    abort abs access alarm clock close div exit exp floor free index link log nice open pause pipe pow puts raise
    rand random read remove rename rewind round select signal sin sleep sync system tan time wait write";

/// The identifiers of a namespace. A copy is those of a class or a function in it.
#[derive(Clone)]
pub(super) struct Names(HashSet<String>);

impl Default for Names {
    fn default() -> Self {
        Self(
            [KEYWORDS, MACROS, USED].into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect(),
        )
    }
}

impl Names {
    /// Takes `wanted`, or the nearest thing to it that is free.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let is_taken_by_prefix =
            ["_", "lw_", "LW_", "lanewire", "LANEWIRE"].iter().any(|it| wanted.starts_with(it));
        let mut name = if is_taken_by_prefix { format!("x{wanted}") } else { wanted.to_owned() };
        // Any header may have a macro in capitals, such as `EOF` or `ERROR`.
        if name.len() > 2 && !name.contains(char::is_lowercase) && !name.ends_with('_') {
            name.push('_');
        }
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// A namespace's name from the ASCII words of any text, after `prefix` if they cannot stand alone.
pub(super) fn snake_case(text: &str, prefix: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_").to_ascii_lowercase();
    let is_fit = name.starts_with(char::is_alphabetic) && !GLOBALS.split_whitespace().any(|it| it == name);
    if is_fit { name } else { format!("{prefix}_{name}") }
}
