version: 1
name: a
env: {set: {A: b}}
limits: {processes: 5}
mcp: {tools: {allow: a}, pin: true}
credentials: {T: {hosts: a.test}}
====
name: b
env: {set: {A: c, B: d}}
limits: {processes: 6}
filesystem: {write: [out]}
mcp: {tools: {allow: [b], deny: []}, pin: false}
credentials: {T: {hosts: b.test}}
====
network: {requests: {a.test: [GET /]}}
mcp: {tools: {allow: c, deny: {a: b}}}
