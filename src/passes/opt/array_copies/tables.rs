//! Removes local copies of tables, which front ends make in order to index them at run time.
//!
//! A variable that only ever holds one constant gets it as its initializer, and is shared by all that hold the same.
//! One that is filled once from memory that does not change meanwhile is read from that memory instead.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::accesses::{Use, UseKind, uses_by_variable};
use crate::analysis::memory::{self, Region};
use crate::analysis::motion::WriteCounts;
use crate::analysis::uniformity::Divergence;
use crate::analysis::{Cfg, DefiningBlocks, motion};
use crate::edit::follow_base_class;
use crate::ir::{Module, Op, Operands, Shape, Traits, Value};
use crate::passes::Progress;

/// How many extracts and logical copies may stand between a load and the store of the copy.
const MAX_COPY_STEPS: usize = 8;

/// All that a variable is ever given.
enum TableContents {
    Constant(Value),
    Copy(Original),
}

/// Where in memory a table has been copied from.
struct Original {
    /// The load of it, or of its first element.
    load: Value,
    /// A pointer and indices, and then more indices, that lead to it.
    chain: Operands,
    path: Vec<u32>,
}

/// What only a copied table needs to have worked out.
#[derive(Default)]
struct Analyses {
    defining_blocks: Option<DefiningBlocks>,
    divergence: OnceCell<Divergence>,
    write_counts: OnceCell<WriteCounts>,
}

/// `stores` are those to locals. The ones that are no longer needed are added to `needless`.
pub(super) fn remove_copies(
    module: &mut Module,
    cfg: &Cfg,
    stores: &[Value],
    needless: &mut FxHashSet<Value>,
) -> Progress {
    let tables = find_tables(module, cfg, stores);
    let all_uses = uses_by_variable(module, cfg, tables.iter().map(|&(variable, _)| variable));
    let (mut holders, mut has_merged) = (FxHashMap::default(), false);
    let mut analyses = Analyses::default();
    for (variable, table) in tables {
        let Some(uses) = all_uses.get(&variable) else { continue };
        if !uses.iter().all(|found| is_plain_use(variable, found)) {
            continue;
        }
        match table {
            TableContents::Constant(constant) => {
                let key = (
                    cfg.function_of(uses[0].block),
                    constant,
                    module.ty(variable),
                    module[variable].decorations,
                );
                let first = *holders.entry(key).or_insert(variable);
                module.set_initializer(variable, Some(constant));
                module.replace(variable, first);
                has_merged |= first != variable;
                let stores = uses.iter().filter(|found| found.kind == UseKind::Store);
                needless.extend(stores.map(|store| store.inst));
            }
            TableContents::Copy(original) => {
                if can_read_in_place(module, cfg, &mut analyses, uses, original.load) {
                    read_in_place(module, uses, original);
                    has_merged = true;
                }
            }
        }
    }
    if has_merged {
        Progress::Unfinished
    } else {
        Progress::from(!needless.is_empty())
    }
}

/// The variables that may be tables, going by their stores alone.
fn find_tables(module: &Module, cfg: &Cfg, stores: &[Value]) -> Vec<(Value, TableContents)> {
    let locals = || {
        cfg.functions()
            .flat_map(|(func, _)| module[func].variables.iter().copied())
    };
    let holds_data = |&variable: &Value| module.pointee(variable).is_some_and(|ty| module.is_plain_data(ty));
    let mut stored: FxHashMap<Value, Operands> = locals()
        .filter(holds_data)
        .map(|variable| (variable, Operands::new()))
        .collect();
    for store in stores.iter().filter_map(|&store| module.as_store(store)) {
        if let Some(values) = stored.get_mut(&store.pointer()) {
            values.push(store.object());
        } else {
            stored.remove(&memory::root(module, store.pointer()));
        }
    }
    let (mut tables, mut initializers, mut has_gain) = (Vec::new(), FxHashSet::default(), false);
    for variable in locals() {
        let Some(values) = stored.get(&variable) else { continue };
        let Some(table) = only_constant(module, variable, values).or_else(|| copied_from(module, variable, values))
        else {
            continue;
        };
        // Tables that are only initialized have nothing to gain, unless two are the same.
        has_gain |= !values.is_empty() || !initializers.insert(module.initializer(variable));
        tables.push((variable, table));
    }
    if has_gain { tables } else { Vec::new() }
}

/// Whether a use is a load, or a store or an access chain of the variable itself.
fn is_plain_use(variable: Value, found: &Use) -> bool {
    match found.kind {
        UseKind::Load => true,
        UseKind::Store | UseKind::Chain => found.pointer == variable,
        _ => false,
    }
}

/// The one constant that a variable is ever given. A read before that is undefined, so it may see the constant too.
fn only_constant(module: &Module, variable: Value, stored: &[Value]) -> Option<TableContents> {
    let mut values = stored.iter().copied().chain(module.initializer(variable));
    let first = values.next()?;
    (module.op(first).is_constant() && values.all(|value| value == first)).then_some(TableContents::Constant(first))
}

/// Where in memory a variable's only value was loaded from.
fn copied_from(module: &Module, variable: Value, stored: &[Value]) -> Option<TableContents> {
    let (&[mut value], None) = (stored, module.initializer(variable)) else {
        return None;
    };
    if module.op(value) == Op::CompositeConstruct {
        return copied_by_element(module, value).map(TableContents::Copy);
    }
    let mut path = Vec::new();
    for _ in 0..MAX_COPY_STEPS {
        if let Some(extract) = module.as_extract(value) {
            path.splice(..0, extract.indices());
        } else if module.op(value) != Op::CopyLogical {
            break;
        }
        value = module.operand(value, 0);
    }
    let chain = Operands::from_slice(&[module.as_load(value)?.pointer()]);
    let is_resource = matches!(memory::access(module, value).region, Region::Constant | Region::Buffer);
    is_resource.then_some(TableContents::Copy(Original {
        load: value,
        chain,
        path,
    }))
}

/// The array in constant memory whose elements, from the first on, a construct is made of.
fn copied_by_element(module: &Module, construct: Value) -> Option<Original> {
    let load = module.optional_operand(construct, 0)?;
    let pointer = module.as_load(load)?.pointer();
    let depth = module.as_chain(pointer)?.indices().len();
    let chain: Operands = module.operands(pointer).take(depth).collect();
    let array = module.indexed_pointee(*chain.first()?, chain[1..].iter().copied())?;
    let is_array = |ty| matches!(module.shape(ty), Shape::Array { .. } | Shape::RuntimeArray { .. });
    if !is_array(array) || !is_array(module.ty(construct)) || memory::access(module, load).region != Region::Constant {
        return None;
    }
    for (index, element) in (0..).zip(module.operands(construct)) {
        let pointer = module.as_load(element)?.pointer();
        let is_next = module.as_chain(pointer)?.indices().len() == depth
            && module.operands(pointer).take(depth).eq(chain.iter().copied())
            && module.constant_int(module.operand(pointer, depth)) == Some(index);
        if !is_next || !memory::is_plain_transfer(module, element) {
            return None;
        }
    }
    Some(Original {
        load,
        chain,
        path: Vec::new(),
    })
}

/// Whether a copy has access chains, and each of them could lead into what `load` has read instead.
fn can_read_in_place(module: &Module, cfg: &Cfg, analyses: &mut Analyses, uses: &[Use], load: Value) -> bool {
    let defining_blocks = analyses
        .defining_blocks
        .get_or_insert_with(|| DefiningBlocks::new(module, cfg));
    let Some(home) = defining_blocks.of(load) else {
        return false;
    };
    let divergence = || {
        analyses
            .divergence
            .get_or_init(|| Divergence::between_invocations(module, cfg))
    };
    let (mut filled_in, mut has_chain) = (None, false);
    for found in uses {
        if found.kind == UseKind::Store {
            filled_in = Some(found.block);
        }
        // Both the chain and each load through it would use the original's descriptor.
        let derived = if found.kind == UseKind::Chain {
            found.inst
        } else {
            found.pointer
        };
        let Some(chain) = module.as_chain(derived) else {
            continue;
        };
        let follows_store = filled_in.is_some_and(|block| cfg.dominates(block, found.block));
        // The copy may have another layout than the original, so only what has no layout has the same type in both.
        let has_no_layout = module.pointee(derived).is_some_and(|ty| !module.is_aggregate(ty));
        let is_unchanged = || {
            let counts = analyses.write_counts.get_or_init(|| WriteCounts::new(module, cfg));
            counts.is_unchanged(module, cfg, (load, home), (found.inst, found.block))
        };
        let blocks = [home, found.block];
        if !follows_store
            || !has_no_layout
            || !motion::may_read_element(module, cfg, load, blocks, chain.indices(), divergence, is_unchanged)
        {
            return false;
        }
        has_chain = true;
    }
    has_chain
}

/// Makes the access chains into a copy lead into its original.
fn read_in_place(module: &mut Module, uses: &[Use], original: Original) {
    let marks = module.traits(original.load) | module.traits(module.operand(original.load, 0));
    let mut prefix = original.chain;
    prefix.extend(original.path.iter().map(|&index| module.constant_u32(index)));
    for chain in uses.iter().filter(|found| found.kind == UseKind::Chain) {
        let operands: Operands = prefix
            .iter()
            .copied()
            .chain(module.operands(chain.inst).skip(1))
            .collect();
        module.rewrite(chain.inst, Op::AccessChain, &operands);
        follow_base_class(module, chain.inst);
        if marks.contains(Traits::NON_UNIFORM) {
            module.mark_non_uniform(chain.inst);
        }
    }
}
