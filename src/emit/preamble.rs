//! Writes the top of the module, and puts all its sections together.

use super::{Emitter, Section};
use crate::ir::Op;
use crate::spv::HEADER_WORDS;
use crate::util::Buffer;

impl Emitter<'_> {
    pub(super) fn finish(mut self) -> Vec<u32> {
        let records = self.debug_records();
        let modes = self.execution_modes();
        let entry_points = self.entry_points();
        let (sources, processes) = self.sources();
        let names = self.names();
        let preamble = &self.module.preamble;

        let mut top = Section::with_capacity(64);
        top.0.extend::<[u32; HEADER_WORDS]>([
            spirv::MAGIC_NUMBER,
            preamble.version,
            preamble.generator,
            self.next_id,
            0,
        ]);
        for &capability in preamble.capabilities() {
            top.write(Op::Capability, [capability], &[]);
        }
        for extension in &preamble.extensions {
            top.write(Op::Extension, [], extension);
        }
        top.0.extend_from_slice(&self.imports.0);
        top.write(Op::MemoryModel, preamble.memory_model, &[]);
        if let Some(width) = preamble.handle_width {
            top.write(Op::SamplerImageAddressingModeNV, [width], &[]);
        }

        [
            &top,
            &entry_points,
            &modes,
            &self.strings,
            &sources,
            &names,
            &processes,
            &self.annotations,
            &self.declarations,
            &records,
            &self.code,
        ]
        .map(|section| &section.0[..])
        .concat()
    }

    fn execution_modes(&mut self) -> Section {
        let (module, mut section) = (self.module, Section::with_capacity(0));
        for mode in &module.preamble.execution_modes {
            let operands: Buffer<u32> = mode.operands.iter().map(|&operand| self.word(operand)).collect();
            section.write(mode.op, [self.id(mode.function), mode.mode], &operands);
        }
        section
    }

    fn entry_points(&mut self) -> Section {
        let mut section = Section::with_capacity(32);
        for entry in &self.module.preamble.entry_points {
            let start = section.open(Op::EntryPoint);
            section.0.extend([entry.model as u32, self.id(entry.function)]);
            section.0.extend(&entry.name);
            section.0.extend(
                entry
                    .interface
                    .iter()
                    .map(|&variable| self.words[variable])
                    .filter(|&id| id != 0),
            );
            section.close(start);
        }
        section
    }

    /// The source records, and the `OpModuleProcessed` ones, which come after the names.
    fn sources(&mut self) -> (Section, Section) {
        let (mut sources, mut processes) = (Section::with_capacity(0), Section::with_capacity(0));
        for record in &self.module.debug.sources {
            let section = if record.op == Op::ModuleProcessed {
                &mut processes
            } else {
                &mut sources
            };
            match (record.file, &record.words[..]) {
                (Some(file), &[language, version, _, ref text @ ..]) => {
                    section.write(record.op, [language, version, self.word(file)], text);
                }
                (_, words) => section.write(record.op, [], words),
            }
        }
        (sources, processes)
    }

    fn names(&self) -> Section {
        let mut section = Section::with_capacity(self.module.names().len() * 5);
        let of_one_target = self.module.names().chunk_by(|a, b| a.target == b.target);
        let mut groups = Buffer::with_capacity(self.module.names().len());
        groups.extend(
            of_one_target
                .map(|names| (self.words[names[0].target], names))
                .filter(|&(id, _)| id != 0),
        );
        // In the order of the ids, so that optimizing the output again gives the same bytes.
        groups.sort_by_key(|&(id, _)| id);
        for (id, name) in groups
            .iter()
            .flat_map(|&(id, names)| names.iter().map(move |&name| (id, name)))
        {
            let text = self.module.name_words(name);
            match name.member {
                Some(member) => section.write(Op::MemberName, [id, member], text),
                None => section.write(Op::Name, [id], text),
            }
        }
        section
    }
}
