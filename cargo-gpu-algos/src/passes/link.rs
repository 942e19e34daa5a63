//! Links everything that the kernels reach into one module, without parsing any other function body.

use super::operations::Operations;
use super::{cleanup, instrumentation, replacements};
use crate::analysis::directives::{Directive, parse_directive};
use crate::analysis::{Definition, Inputs, KernelRoot, Unsupported, captures, paths::RUNTIME_HELPERS};
use crate::llvm::{Context, DebugNode, Linkage, Module, TargetMachine, Value};
use anyhow::{Context as _, Result, bail, ensure};
use gpu_kernels::abi::kernel::PROTOCOL_VERSION;
use std::collections::{BTreeMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum DebugInfo {
    Keep,
    Strip,
}

/// Returns the linked bitcode, in which every definition is internal, and the root of each of `kernels`.
pub fn link_reachable(
    inputs: &Inputs,
    kernels: &[Definition],
    debug_info: DebugInfo,
) -> Result<(Vec<u8>, Vec<KernelRoot>)> {
    let context = &Context::new();
    let mut walker = ReachabilityWalker {
        context,
        inputs,
        units: BTreeMap::new(),
        reached: HashSet::new(),
        pending: Vec::new(),
        operations: Operations::default(),
        roots: BTreeMap::new(),
    };
    let find_helper = |name| {
        let symbol = inputs.find_runtime_symbol(name);
        symbol.with_context(|| format!("gpu-kernels has no bitcode for `{name}`; run `cargo clean`"))
    };
    let helpers = RUNTIME_HELPERS.into_iter().map(find_helper).collect::<Result<Vec<_>>>()?;
    for symbol in &helpers {
        walker.enqueue_export(symbol)?;
    }
    for kernel in kernels {
        let root = walker.load_unit(kernel.unit)?.require(kernel.symbol)?;
        root.set_linkage(Linkage::WeakOdr);
        walker.enqueue(kernel.unit, root);
    }
    while let Some((unit, global)) = walker.pending.pop() {
        walker.visit_global(unit, global)?;
    }
    let roots = kernels.iter().map(|Definition { symbol, .. }| {
        walker.roots.remove(*symbol).with_context(|| format!("`{symbol}` has no `kernel` directive"))
    });
    let roots = roots.collect::<Result<Vec<_>>>()?;
    let module = walker.link_units(debug_info)?;
    for (symbol, name) in helpers.into_iter().zip(RUNTIME_HELPERS) {
        module.require(symbol)?.set_name(name);
    }
    Ok((module.to_bitcode(), roots))
}

struct ReachabilityWalker<'a> {
    context: &'a Context,
    inputs: &'a Inputs<'a>,
    /// The loaded modules, by their index in [`Inputs::units`].
    units: BTreeMap<usize, Module<'a>>,
    reached: HashSet<Value>,
    pending: Vec<(usize, Value)>,
    operations: Operations,
    roots: BTreeMap<String, KernelRoot>,
}

impl<'a> ReachabilityWalker<'a> {
    fn load_unit(&mut self, unit: usize) -> Result<&Module<'a>> {
        if !self.units.contains_key(&unit) {
            self.units.insert(unit, self.context.load_lazily(self.inputs.units[unit])?);
        }
        Ok(&self.units[&unit])
    }

    fn enqueue(&mut self, unit: usize, global: Value) {
        if self.reached.insert(global) {
            self.pending.push((unit, global));
        }
    }

    /// Enqueues `global`, or the device version that replaces it.
    fn enqueue_replacement(&mut self, unit: usize, global: Value) {
        if !self.reached.contains(&global) {
            self.enqueue(unit, replacements::replace_global(&self.units[&unit], self.inputs, global));
        }
    }

    /// Returns the exported definition of `symbol` and its unit, if it is available as bitcode.
    fn find_export(&mut self, symbol: &str) -> Result<Option<(usize, Value)>> {
        let Some(unit) = self.inputs.find_defining_unit(symbol) else { return Ok(None) };
        Ok(self.load_unit(unit)?.find(symbol).map(|global| (unit, global)))
    }

    fn enqueue_export(&mut self, symbol: &str) -> Result<()> {
        if let Some((unit, global)) = self.find_export(symbol)? {
            // Only the definition of a static shows whether it is mutable.
            self.enqueue_replacement(unit, global);
        }
        Ok(())
    }

    fn visit_global(&mut self, unit: usize, global: Value) -> Result<()> {
        if global.is_declaration() {
            return self.enqueue_export(&global.name());
        }
        if !global.is_function() {
            global.referenced_globals().into_iter().for_each(|used| self.enqueue_replacement(unit, used));
            return Ok(());
        }
        self.units[&unit].materialize(global);
        remove_host_branches(global)?;
        if !cleanup::has_destructors(global) {
            cleanup::remove_unwind_edges(global);
        }
        for instruction in global.reachable_instructions(true) {
            if instruction.is_call() {
                // This metadata lists inlined functions, and is malformed once a constant replaces one of them.
                instruction.remove_metadata("inline_history");
            }
            let instruction = match parse_call(instruction) {
                Some(directive) => self.lower_directive(unit, instruction, directive)?,
                None => replacements::rewrite_instruction(&self.units[&unit], self.inputs, instruction),
            };
            for used in instruction.map_or_default(Value::referenced_globals) {
                self.enqueue_replacement(unit, used);
            }
        }
        Ok(())
    }

    /// Returns the instruction that replaces `call`, or `None` if `call` is erased.
    fn lower_directive(&mut self, unit: usize, call: Value, directive: Directive) -> Result<Option<Value>> {
        let declare_error = |walker: &Self, error: Unsupported| {
            error.declare_function(&walker.units[&unit], call.called_type())
        };
        let callee = match directive {
            Directive::Operation(operation) => {
                Some(self.operations.declare(&self.units[&unit], call, &operation))
            }
            Directive::Marker(marker) => {
                call.function().add_marker(marker);
                None
            }
            Directive::Kernel(constants) => {
                self.add_root(unit, call, &constants)?;
                None
            }
            Directive::PrintedType => {
                let error = captures::check_printed_type(self.read_marked_type(unit, call)?);
                error.map(|error| declare_error(self, error))
            }
            Directive::HostAssembly => Some(declare_error(self, Unsupported::for_inline_assembly())),
            Directive::DeviceQuery | Directive::Ignored => None,
        };
        // A new call has none of the attributes and metadata that are valid only for inline assembly.
        let replacement = callee.map(|callee| call.insert_call(callee, &call.arguments()));
        match replacement {
            None => call.erase(),
            Some(replacement) if call.is_call_instruction() => call.replace(replacement),
            // A `callbr` is a terminator. The optimizer removes it, because it follows a `noreturn` call.
            Some(replacement) => replacement.add_attribute("noreturn"),
        }
        Ok(replacement)
    }

    /// Returns the definition of the type marker, an instance of `identify::<T>`, that `directive` passes.
    fn find_type_marker(&mut self, unit: usize, directive: Value) -> Result<(usize, Value)> {
        let marker = directive.arguments()[0];
        let definition =
            if marker.is_declaration() { self.find_export(&marker.name())? } else { Some((unit, marker)) };
        definition.with_context(|| format!("symbol `{}` not found", marker.name()))
    }

    /// Returns the debug information of the `T` of the type marker that `directive` passes.
    fn read_marked_type(&mut self, unit: usize, directive: Value) -> Result<DebugNode> {
        let (unit, marker) = self.find_type_marker(unit, directive)?;
        self.units[&unit].materialize(marker);
        let marked_type = marker.subprogram().and_then(DebugNode::generic_argument);
        marked_type.context("a crate with kernels was built without debug information; run `cargo clean`")
    }

    fn add_root(&mut self, unit: usize, directive: Value, constants: &[u64]) -> Result<()> {
        ensure!(
            constants.first() == Some(&PROTOCOL_VERSION.into()),
            "this package's gpu-algos is incompatible with cargo-gpu-algos {}; install the same version of both",
            env!("CARGO_PKG_VERSION")
        );
        let &[_, context_bytes, state_bytes, max_threads, unchecked, checked, cooperates] = constants else {
            bail!("malformed `kernel` directive: {constants:?}")
        };
        let (marker_unit, marker) = self.find_type_marker(unit, directive)?;
        marker.set_linkage(Linkage::WeakOdr);
        self.enqueue(marker_unit, marker);
        let root = KernelRoot {
            symbol: directive.function().name(),
            id_symbol: marker.name(),
            context_bytes,
            state_bytes,
            max_threads,
            min_blocks: [unchecked, checked],
            cooperates: cooperates != 0,
            captures: captures::compute_layout(self.read_marked_type(unit, directive)?),
        };
        self.roots.insert(root.symbol.clone(), root);
        Ok(())
    }

    fn link_units(self, debug_info: DebugInfo) -> Result<Module<'a>> {
        for unit in self.units.values() {
            unit.remove_inline_assembly();
            if debug_info == DebugInfo::Strip {
                unit.strip_debug_info();
            }
            for global in unit.globals().into_iter().filter(|global| !global.is_declaration()) {
                if global.is_variable() && global.name().starts_with("llvm.") {
                    global.erase();
                } else if !global.is_local() {
                    // Unreachable blocks may reference an unvisited function, whose directives are not
                    // lowered. It must not override a visited copy in another unit.
                    let is_reached = self.reached.contains(&global);
                    global.set_linkage(if is_reached { Linkage::WeakOdr } else { Linkage::Internal });
                }
            }
        }
        let linked = link_in_groups(self.context, self.units.into_values().collect())?;
        linked.link_ir(&self.operations.format_definitions())?;

        TargetMachine::new()?.run_passes(&linked, "function(unreachableblockelim)")?;
        instrumentation::remove_counter_updates(&linked);
        cleanup::normalize_invokes(&linked);
        for global in linked.globals().into_iter().filter(|global| !global.is_declaration()) {
            global.set_linkage(Linkage::Internal);
        }
        Ok(linked)
    }
}

/// Returns the directive of `instruction`, if it calls inline assembly.
fn parse_call(instruction: Value) -> Option<Directive> {
    Some(parse_directive(&instruction.callee().filter(|callee| callee.is_inline_assembly())?.template()))
}

/// Turns invoked directives into calls, folds `on_device!()` to true, and removes the resulting dead code.
fn remove_host_branches(function: Value) -> Result<()> {
    let mut has_changed = false;
    for instruction in function.instructions() {
        let Some(directive) = parse_call(instruction) else { continue };
        let call = if instruction.is_invoke() { instruction.hoist_call().0 } else { instruction };
        if let Directive::DeviceQuery = directive {
            call.replace(call.type_of().const_int(1));
            has_changed = true;
        }
    }
    // The host's optimizer may have hoisted instructions out of a host branch, so `adce` is needed too.
    if has_changed { function.run_passes("sroa,sccp,simplifycfg,adce") } else { Ok(()) }
}

/// Links `units` as a tree. Each link scans its whole destination, so a single destination takes quadratic time.
fn link_in_groups<'a>(context: &'a Context, mut units: Vec<Module<'a>>) -> Result<Module<'a>> {
    const GROUP_COUNT: usize = 6;
    let (linked, group_len) = (context.create_module(), units.len().div_ceil(GROUP_COUNT));
    while !units.is_empty() {
        let mut group: Vec<_> = units.drain(..group_len.min(units.len())).collect();
        linked.link(if group.len() == 1 { group.remove(0) } else { link_in_groups(context, group)? })?;
    }
    Ok(linked)
}
