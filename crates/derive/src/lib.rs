//! `#[derive(Record)]` for `stridelab`, which re-exports it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Member, Path, parse_macro_input, parse_quote};

/// Lets a store take a `Copy` struct apart, by implementing `Record`.
///
/// A field may be of any `Copy` and `Send` type that is `'static`: numbers, bools, enums, arrays, glam vectors,
/// handles, other records and type parameters. Padding is allowed, and only AoS stores it.
///
/// | field | columns |
/// |---|---|
/// | a record | those of its own fields |
/// | `Handle`, `Option<Handle>` | one |
/// | aligned to 4 or 8 bytes, and up to 16 times that long: `Vec3`, `[f64; 3]` | one for each 4 or 8 bytes |
/// | anything else: `bool`, `[u8; 20]`, `Quat` | one |
///
/// `#[record(cold)]` on a field marks it as rarely used, for the `HotCold` layout. `#[record(crate = path)]` on the
/// struct says where `stridelab` is, if it has been renamed.
#[proc_macro_derive(Record, attributes(record))]
pub fn derive_record(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&parse_macro_input!(input as DeriveInput)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, library) = (&input.ident, library_path(input)?);
    let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else {
        return Err(Error::new(name.span(), format!("only a struct can be a record; make `{name}` a field of one")));
    };
    if fields.is_empty() {
        return Err(Error::new(name.span(), format!("a record needs a field, and `{name}` has none")));
    }
    let mut generics = input.generics.clone();
    let (mut listed, mut checks) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let (ty, label) = (&field.ty, label_of(&member));
        // The checks stand outside the `impl`, where neither a parameter nor `Self` has a meaning.
        if input.generics.params.is_empty() && !quote!(#ty).to_string().contains("Self") {
            for needed in ["Copy", "Send"] {
                checks.push(field_check(name, &label, ty, needed, checks.len()));
            }
        }
        let cold = is_cold(field)?.then(|| quote!(.cold()));
        listed.push(quote! {
            #library::macro_support::derived_field::<#ty>(
                #label,
                ::core::mem::offset_of!(Self, #member),
                <#library::macro_support::Probe<#ty>>::NESTED,
            )#cold
        });
    }
    // Without parameters, a condition that does not hold is an error.
    let conditions = &mut generics.make_where_clause().predicates;
    conditions.push(parse_quote!(Self: ::core::marker::Send));
    if !input.generics.params.is_empty() {
        conditions.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    }
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #library::macro_support::NotARecord as _;
            #(#checks)*
            // SAFETY: every field is listed with its own size and offset, so all else is padding; and it is `Send`.
            #[automatically_derived]
            unsafe impl #parameters #library::Record for #name #arguments #conditions {
                const FIELDS: &'static [#library::Field] = &[#(#listed),*];
            }
        };
    })
}

fn label_of(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// A check for a marker trait, whose error names the field.
fn field_check(record: &syn::Ident, label: &str, ty: &syn::Type, needed: &str, number: usize) -> TokenStream {
    let message = format!("the field `{label}` of `{record}` cannot be stored, because `{{Self}}` is not `{needed}`");
    let needed = format_ident!("{needed}");
    let (bound, check) = (format_ident!("FieldOfARecord{number}"), format_ident!("check_field_{number}"));
    quote_spanned! {ty.span()=>
        #[diagnostic::on_unimplemented(
            message = #message,
            note = "a store moves records as bytes, on any thread; keep the value elsewhere, and store an index or a `Handle`"
        )]
        trait #bound {}
        #[diagnostic::do_not_recommend]
        impl<T: ::core::marker::#needed> #bound for T {}
        const fn #check<T: #bound>() {}
        const _: () = #check::<#ty>();
    }
}

fn library_path(input: &DeriveInput) -> syn::Result<Path> {
    let mut path = parse_quote!(::stridelab);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("record")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error("expected `#[record(crate = path)]`"));
            }
            path = option.value()?.parse()?;
            Ok(())
        })?;
    }
    Ok(path)
}

fn is_cold(field: &syn::Field) -> syn::Result<bool> {
    let mut is_cold = false;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("record")) {
        attribute.parse_nested_meta(|option| {
            is_cold = option.path.is_ident("cold");
            if is_cold { Ok(()) } else { Err(option.error("expected `#[record(cold)]`")) }
        })?;
    }
    Ok(is_cold)
}
