//! A document as one page that needs nothing else: no script, no font, no network. `maud` escapes every text.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Block, ByteMap, Document, Table};
use crate::glossary::Glossary;

impl Document {
    pub fn to_html(&self, glossary: Glossary) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    // Or the browser asks for one.
                    link rel="icon" href="data:,";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1 { (self.title) }
                    @for block in &self.blocks { (markup(block, glossary)) }
                    footer { "stridelab " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        page.into_string()
    }
}

fn markup(block: &Block, glossary: Glossary) -> Markup {
    html! {
        @match block {
            Block::Finding(text) => p.finding { (prose(text)) },
            Block::Verdict { headline, text } => p.verdict { strong { (prose(headline)) } (prose(text)) },
            Block::Heading(text) => h2 { (text) },
            Block::Text(text) => p { (prose(text)) },
            Block::Warning(text) => p.warning { (prose(text)) },
            Block::Facts(facts) => dl { @for (name, value) in facts { dt { (name) } dd { (value) } } },
            Block::Table(figures) => .scrolls { (table(figures, glossary)) },
            Block::Chart(chart) => figure role="img" aria-label=(chart.title) { (PreEscaped(chart.on_a_page().to_svg())) },
            Block::Bytes(map) => (byte_map(map)),
            Block::Code(code) => pre { (code) },
            // In JSON a `<` can stand only in a string, where this escape keeps it from ending the element.
            Block::Json { id, text } => script type="application/json" id=(id) { (PreEscaped(text.replace('<', "\\u003c"))) },
        }
    }
}

fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn byte_map(map: &ByteMap) -> Markup {
    html! {
        .bytes {
            @for line in &map.lines {
                .offset { (line[0].bytes.start) }
                @for span in line {
                    div class=(<&str>::from(span.kind)) style={ "grid-column: span " (span.bytes.len()) }
                        title={ (span.label) " at byte " (span.bytes.start) } { (span.label) }
                }
            }
        }
        p.legend { @for kind in map.legend().map(<&str>::from) { span class=(kind) {} (kind) } }
    }
}

fn table(table: &Table, glossary: Glossary) -> Markup {
    html! {
        table {
            tr {
                @for (column, title) in table.rows[0].iter().enumerate() {
                    th.word[column < table.labels] title=[glossary(title)] { (title) }
                }
            }
            @for row in &table.rows[1..] {
                tr.continues[row[0].is_empty()] {
                    @for (column, cell) in row.iter().enumerate() {
                        td.word[column < table.labels] title=[glossary(cell)] { (cell) }
                    }
                }
            }
        }
    }
}
