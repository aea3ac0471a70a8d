//! All that is known of a program before it runs: its flat files, its record and its sites.

use std::collections::HashMap;

use super::finder::find;
use super::flatten::Flat;
use super::parse::{errors_in, find_record, parse, question_for, with_libclang};
use super::project::Project;
use super::record::{self, NativeRecord};
use super::sites::Findings;
use super::syntax::Parsed;
use crate::backend::Remark;
use crate::error::{AdviseError, Advised};
use crate::process::GoOn;

const MAX_ERRORS: usize = 4;

pub struct Analysis {
    /// These two have an entry for each unit of the project.
    pub flats: Vec<Flat>,
    pub findings: Vec<Findings>,
    pub record: NativeRecord,
    pub site_count: usize,
    /// The first errors of libclang.
    pub unread: Vec<Remark>,
}

impl Analysis {
    /// `visit` sees each file while its tree exists.
    pub fn new(
        project: &mut Project,
        type_name: &str,
        visit: &mut (dyn FnMut(&Parsed) + Send),
        go_on: GoOn,
    ) -> Advised<Self> {
        let (flats, units) = (project.flatten(go_on)?, &project.units);
        let mut unread = Vec::new();
        let found = with_libclang(|index| {
            let (mut record, mut findings) = (None, Vec::new());
            // The files before the first that defines the record are read again once it is known.
            let mut order = std::collections::VecDeque::from_iter(0..units.len());
            let mut skipped = Vec::new();
            while let Some(number) = order.pop_front() {
                let (unit, flat) = (&units[number], &flats[number]);
                let parsed = parse(index, unit, flat, &flat.with_macros(&question_for(type_name)))?;
                unread.extend(errors_in(&parsed, flat));
                let record_type = find_record(&parsed, type_name, unit.language)?;
                if let Some(record_type) = record_type.filter(|_| record.is_none()) {
                    record = Some(record::read(index, unit, flat, record_type)?);
                    order.extend(skipped.drain(..));
                }
                match &record {
                    Some(record) => {
                        let file = Parsed::new(parsed.get_entity(), flat, unit.language, record, record_type);
                        visit(&file);
                        findings.push((number, find(&file)));
                    }
                    None => skipped.push(number),
                }
            }
            findings.sort_by_key(|&(number, _)| number);
            Ok(record.map(|record| (record, Vec::from_iter(findings.into_iter().map(|(_, found)| found)))))
        })?;
        // Those in the user's own files come first.
        unread.sort_by_key(|it: &Remark| (it.line.file.starts_with('/'), it.line.clone()));
        unread.dedup_by_key(|it| it.line.clone());
        unread.truncate(MAX_ERRORS);
        unread
            .iter_mut()
            .take(1)
            .for_each(|it| it.text += ". Write it more plainly, or name a newer libclang in $LIBCLANG_PATH");
        let Some((record, mut findings)) = found else {
            project.check_syntax(go_on)?;
            return Err(
                AdviseError::Refused(format!("the source defines no struct `{type_name}`")).with_causes(&unread)
            );
        };
        let mut numbers = HashMap::new();
        for (found, flat) in findings.iter_mut().zip(&flats) {
            let mut repeats = HashMap::<_, usize>::new();
            for site in &mut found.sites {
                let key = (site.line.clone(), std::mem::discriminant(&site.form), &flat.text[site.span.clone()]);
                let repeat = *repeats.entry(key.clone()).and_modify(|it| *it += 1).or_default();
                let next = numbers.len();
                site.number = *numbers.entry((key, repeat)).or_insert(next);
            }
        }
        let site_count = numbers.len();
        Ok(Self { flats, findings, record, site_count, unread })
    }
}
