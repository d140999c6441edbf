//! The operators and channels of one worker's dataflows, with the scopes between them taken out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use timely::logging::{ChannelsEvent, OperatesEvent};

/// An operator's name, as an index into a `Catalog`. Every worker builds the same dataflows in the
/// same order, and so gives the same names.
pub type Label = u32;

pub const SCHEDULING: Label = 0;
pub const PROGRAM: Label = 1;
const OVERFLOW: Label = 2;

/// Bounds the memory and the metadata of a program that makes dataflows for ever.
const MOST_NAMES: usize = 10_000;
const UNNAMED_SCOPES: [&str; 3] = ["Dataflow", "Region", "Iterative"];

/// Names and edges only grow, so their reader need only remember how many it has seen.
pub struct Catalog {
    pub names: Vec<Arc<str>>,
    pub edges: Vec<(Label, Label)>,
    uses: HashMap<String, usize>,
}

impl Catalog {
    pub fn new() -> Self {
        let names = ["", "(between steps)", "(further operators)"].map(Arc::from).to_vec();
        Self { names, edges: Vec::new(), uses: HashMap::new() }
    }

    fn label(&mut self, name: String) -> Label {
        if self.names.len() >= MOST_NAMES {
            return OVERFLOW;
        }
        let uses = self.uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        self.names.push(if *uses == 1 { name } else { format!("{name} #{uses}") }.into());
        self.names.len() as Label - 1
    }
}

#[derive(Clone, Copy)]
pub struct Operator {
    pub label: Label,
    pub is_source: bool,
}

/// Whose records a channel counts. An output with several channels is counted on the first.
#[derive(Clone, Copy, Default)]
pub struct Channel {
    pub producer: Option<Label>,
    pub consumer: Option<Label>,
}

#[derive(Default)]
pub struct Graph {
    operators: foldhash::HashMap<usize, Operator>,
    channels: foldhash::HashMap<usize, Channel>,
    /// The highest id in each dataflow, by the dataflow's own, which is the lowest.
    dataflows: BTreeMap<usize, usize>,
    /// Of the dataflow that is being built.
    new_operators: Vec<OperatesEvent>,
    new_channels: Vec<ChannelsEvent>,
}

/// An operator's address, and one of its ports.
type Port = (Vec<usize>, usize);

/// Node 0 is the scope's own boundary, whose address is thus the scope's with a 0 added.
fn port_in(scope: &[usize], (node, port): (usize, usize)) -> Port {
    ([scope, &[node]].concat(), port)
}

/// Where a record that reaches a scope's boundary comes out on the other side.
fn across_boundary((mut address, port): Port) -> Port {
    if address.last() == Some(&0) {
        address.pop();
    } else {
        address.push(0);
    }
    (address, port)
}

impl Graph {
    /// None for a scope.
    pub fn operator(&self, id: usize) -> Option<Operator> {
        self.operators.get(&id).copied()
    }

    pub fn channel(&self, id: usize) -> Channel {
        self.channels.get(&id).copied().unwrap_or_default()
    }

    pub fn add_channel(&mut self, channel: &ChannelsEvent) {
        self.new_channels.push(channel.clone());
    }

    /// A dataflow is announced after all that it holds.
    pub fn add_operator(&mut self, operator: &OperatesEvent, catalog: &mut Catalog) {
        self.new_operators.push(operator.clone());
        if operator.addr.len() != 1 {
            return;
        }
        let mut operators = std::mem::take(&mut self.new_operators);
        let channels = std::mem::take(&mut self.new_channels);
        operators.sort_by_key(|operator| operator.id);
        let ids = operators.iter().map(|o| o.id).chain(channels.iter().map(|c| c.id));
        self.dataflows.insert(operator.id, ids.max().unwrap_or(operator.id));
        let labels = self.name_operators(&operators, &channels, catalog);
        self.connect(&channels, &labels, catalog);
    }

    pub fn shut_down(&mut self, id: usize) {
        if let Some(last) = self.dataflows.remove(&id) {
            self.operators.retain(|other, _| !(id..=last).contains(other));
            self.channels.retain(|other, _| !(id..=last).contains(other));
        }
    }

    fn name_operators<'a>(
        &mut self,
        operators: &'a [OperatesEvent],
        channels: &[ChannelsEvent],
        catalog: &mut Catalog,
    ) -> HashMap<&'a [usize], Label> {
        let names: HashMap<&[usize], &str> =
            operators.iter().map(|o| (&o.addr[..], &o.name[..])).collect();
        let mut scopes: HashSet<&[usize]> = channels.iter().map(|c| &c.scope_addr[..]).collect();
        scopes.extend(operators.iter().filter_map(|o| o.addr.split_last()).map(|(_, outer)| outer));
        let fed: HashSet<Vec<usize>> =
            channels.iter().map(|c| port_in(&c.scope_addr, c.target).0).collect();
        let mut labels = HashMap::new();
        for OperatesEvent { id, addr, name } in operators {
            if addr.len() == 1 || scopes.contains(&addr[..]) {
                continue;
            }
            let outer = (1..addr.len()).filter_map(|depth| names.get(&addr[..depth]).copied());
            let named = outer.filter(|scope| !UNNAMED_SCOPES.contains(scope));
            let label = catalog.label(named.chain([&name[..]]).collect::<Vec<_>>().join("/"));
            self.operators.insert(*id, Operator { label, is_source: !fed.contains(addr) });
            labels.insert(&addr[..], label);
        }
        labels
    }

    fn connect(
        &mut self,
        channels: &[ChannelsEvent],
        labels: &HashMap<&[usize], Label>,
        catalog: &mut Catalog,
    ) {
        let label_at = |port: &Port| labels.get(&port.0[..]).copied();
        let mut targets: BTreeMap<Port, Vec<Port>> = BTreeMap::new();
        for channel in channels {
            let source = port_in(&channel.scope_addr, channel.source);
            let target = port_in(&channel.scope_addr, channel.target);
            let producer = label_at(&source).filter(|_| !targets.contains_key(&source));
            self.channels.insert(channel.id, Channel { producer, consumer: label_at(&target) });
            targets.entry(source).or_default().push(target);
        }
        for (source, direct) in &targets {
            let Some(producer) = label_at(source) else { continue };
            let mut reached = direct.clone();
            // Every cycle holds an operator, so this ends.
            while let Some(target) = reached.pop() {
                match label_at(&target) {
                    Some(consumer) if producer == OVERFLOW || consumer == OVERFLOW => {}
                    Some(consumer) => catalog.edges.push((producer, consumer)),
                    None => {
                        let beyond = targets.get(&across_boundary(target));
                        reached.extend(beyond.into_iter().flatten().cloned());
                    }
                }
            }
        }
    }
}
