description: One short model turn picks the circuit.
steps:
  - {name: picking_circuit, kind: pick, title: pick a circuit, lap: pick}
