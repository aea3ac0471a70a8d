//! Writes a WebAssembly module and its JavaScript bindings into a folder.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = Vec::from_iter(std::env::args()).try_into().map_err(|_| "expected MODULE.wasm FOLDER")?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("stridelab").web(true)?.remove_name_section(true).generate(folder)?;
    Ok(())
}
