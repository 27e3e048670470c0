"""Planted leaks in PTX. Each is valid, and has effects that keep ptxas from deleting it."""

from check_support import ADDRESS, BARRIER, BRANCH, DIVISION, LANE, MASK, PTX_HEADER

SECRET = "ld.global.u32 %x, [%in];"
PUBLIC = "ld.param.u32 %x, [count];"

FUNCTIONS = """
.func (.param .b32 result) twice(.param .b32 value) {
  .reg .b32 %v;
  ld.param.b32 %v, [value];
  add.u32 %v, %v, %v;
  st.param.b32 [result], %v;
  ret;
}
.func (.reg .b32 out) successor(.reg .b32 in);
"""


def module(body: str, source: str = SECRET) -> str:
    """A kernel in which %x comes from `source`, %s is secret, and %t and %r0 to %r9 are public."""
    return f"""{PTX_HEADER}{FUNCTIONS}
.const .align 4 .u32 table[4] = {{1, 2, 3, 4}};
.extern .shared .align 16 .b8 dynamic[];
.extern .shared .align 16 .b8 also_dynamic[];
.visible .entry kernel(.param .u64 input, .param .u64 output, .param .u32 count) {{
  .reg .pred %p, %q;
  .reg .b32 %x, %s, %t, %r<10>;
  .reg .b64 %in, %out, %d<4>;
  .reg .f64 %f;
  .shared .align 16 .b8 tile[1024], other[1024];
  .local .align 16 .b8 frame[64];
  ld.param.u64 %in, [input];
  ld.param.u64 %out, [output];
  mov.u32 %t, %tid.x;
  ld.global.u32 %s, [%in+4];
  {source}
  {body}
done:
  st.global.u32 [%out+64], %s;
  ret;
}}
.func (.reg .b32 out) successor(.reg .b32 in) {{ add.u32 out, in, 1; ret; }}
"""


def index(register: str) -> str:
    return f"mad.wide.u32 %d0, {register}, 4, %out; st.global.u32 [%d0], %s;"


TEST = "setp.eq.u32 %p, %x, 0;"
LOOP = "add.u32 %r9, %r9, 1; setp.lt.u32 %q, %r9, %t; @%q bra again;"
TWICE = """{{ .param .b32 a; .param .b32 r; st.param.b32 [a], {0};
           call.uni (r), twice, (a); ld.param.b32 {1}, [r]; }}"""

LEAKS = {
    "branch": (BRANCH, f"{TEST} @%p bra done; membar.gl; again: {LOOP} {index('%r9')}"),
    "exit": (BRANCH, f"{TEST} @!%p exit;"),
    "return": (BRANCH, f"{TEST} @%p ret;"),
    "jump table": (
        BRANCH,
        f"list: .branchtargets done, next; brx.idx %x, list; next: {index('%t')}",
    ),
    "store address": (ADDRESS, index("%x")),
    "load address": (ADDRESS, "mad.wide.u32 %d0, %x, 4, %in; ld.global.nc.u32 %s, [%d0+8];"),
    "shared address": (ADDRESS, "ld.volatile.shared.u32 %s, [%x];"),
    "local address": (ADDRESS, "st.local.u32 [%t], %s; ld.local.u32 %s, [%x];"),
    "constant address": (ADDRESS, "ld.const.u32 %s, [%x];"),
    "atomic address": (ADDRESS, "atom.shared.add.u32 %s, [%x], 1;"),
    "predicated load": (MASK, f"{TEST} @%p ld.volatile.global.u32 %s, [%in+8];"),
    "predicated store": (MASK, f"{TEST} @%p st.global.u32 [%out], %t;"),
    "predicated barrier": (BARRIER, f"{TEST} @%p bar.sync 0;"),
    "barrier number": (BARRIER, "bar.sync %x;"),
    "shuffle lane": (LANE, "shfl.sync.idx.b32 %s, %t, %x, 31, -1;"),
    "butterfly lane": (LANE, "shfl.sync.bfly.b32 %s, %t, %x, 31, -1;"),
    "reversed bits": (ADDRESS, f"brev.b32 %r0, %x; {index('%r0')}"),
    "loop around a barrier": (
        BRANCH,
        """mov.u32 %r9, 0; again: bar.sync 0; add.u32 %r9, %r9, 1;
           setp.lt.u32 %q, %r9, %x; @%q bra again;""",
    ),
    "narrow divisor": (DIVISION, f"div.u32 %r0, %t, %x; {index('%r0')}"),
    "dividend": (DIVISION, "mul.wide.u32 %d0, %x, %x; div.u64 %d0, %d0, %in; cvt.u32.u64 %s, %d0;"),
    "divisor": (DIVISION, "rem.u32 %s, %t, %x;"),
    "square root": (DIVISION, "cvt.rn.f64.u32 %f, %x; sqrt.rn.f64 %f, %f; cvt.rzi.u32.f64 %s, %f;"),
    "select": (ADDRESS, f"{TEST} selp.u32 %r0, 1, %t, %p; {index('%r0')}"),
    "predicated move": (ADDRESS, f"{TEST} mov.u32 %r0, 0; @%p mov.u32 %r0, 5; {index('%r0')}"),
    "partly overwritten": (ADDRESS, f"setp.eq.u32 %p, %t, 0; @%p mov.u32 %x, 0; {index('%x')}"),
    "overwritten under a stale predicate": (
        ADDRESS,
        """setp.eq.u32 %p, %t, 0; @%p mov.u32 %x, 0; setp.eq.u32 %p, %t, 1;
           mad.wide.u32 %d0, %x, 4, %out; @%p st.global.u32 [%d0], %s;""",
    ),
    "overwritten in an earlier iteration": (
        ADDRESS,
        f"""mov.u32 %r0, 0; mov.u32 %r9, 0; again: setp.eq.u32 %p, %r9, %t;
            mad.wide.u32 %d0, %r0, 4, %out; @%p st.global.u32 [%d0], %s;
            @!%p mov.u32 %r0, %x; {LOOP}""",
    ),
    "overwritten on one path": (
        ADDRESS,
        f"setp.eq.u32 %p, %t, 0; @%p bra skip; mov.u32 %x, 0; skip: {index('%x')}",
    ),
    "second predicate": (BRANCH, "setp.lt.u32 %p|%q, %x, 7; @%q exit;"),
    "carry": (ADDRESS, f"add.cc.u32 %r0, %x, %t; addc.u32 %r1, 0, 0; {index('%r1')}"),
    "high half": (
        ADDRESS,
        f"mul.wide.u32 %d1, %x, %t; mov.b64 {{%r0, %r1}}, %d1; {index('%r1')}",
    ),
    "vector register": (
        ADDRESS,
        f".reg .v2 .b32 v; mov.b32 v.x, %x; mov.b32 v.y, %s; mov.b32 %r0, v.x; {index('%r0')}",
    ),
    "floating point": (
        ADDRESS,
        f"""cvt.rn.f64.u32 %f, %x; fma.rn.f64 %f, %f, %f, 1.5e-3;
            cvt.rzi.u32.f64 %r0, %f; {index("%r0")}""",
    ),
    "shuffle": (ADDRESS, f"shfl.sync.bfly.b32 %r0|%p, %x, 1, 31, 0xffffffff; {index('%r0')}"),
    "vote": (BRANCH, f"{TEST} vote.sync.any.pred %q, !%p, -1; @%q exit;"),
    "barrier vote": (ADDRESS, f"{TEST} bar.red.popc.u32 %r0, 0, %p; {index('%r0')}"),
    "shared memory": (
        ADDRESS,
        f"st.shared.u32 [%t], %x; bar.sync 0; ld.shared.u32 %r0, [tile+8]; {index('%r0')}",
    ),
    "shared memory, stored later": (
        ADDRESS,
        f"""mov.u32 %r9, 0; again: ld.shared.u32 %r0, [dynamic]; {index("%r0")} bar.sync 0;
            st.shared.u32 [also_dynamic], %x; bar.sync 0; {LOOP}""",
    ),
    "shared memory, by a generic store": (
        ADDRESS,
        f"""cvta.shared.u64 %d1, tile; st.u32 [%d1], %x; bar.sync 0;
            ld.shared.u32 %r0, [tile]; {index("%r0")}""",
    ),
    "shared memory, by a reduction": (
        ADDRESS,
        f"red.shared.add.u32 [tile], %x; bar.sync 0; ld.shared.u32 %r0, [tile]; {index('%r0')}",
    ),
    "local memory": (
        ADDRESS,
        f"st.local.v2.u32 [frame+8], {{%s, %x}}; ld.local.u32 %r0, [frame+12]; {index('%r0')}",
    ),
    "local memory, one byte": (
        ADDRESS,
        f"""st.local.u32 [frame], %t; st.local.u8 [frame+3], %x;
            ld.local.u32 %r0, [frame]; {index("%r0")}""",
    ),
    "local memory, indexed": (
        ADDRESS,
        f"""mov.u64 %d1, frame; mad.wide.u32 %d1, %t, 4, %d1; st.local.u32 [%d1], %x;
            ld.local.u32 %r0, [frame+16]; {index("%r0")}""",
    ),
    "local memory, by a generic store": (
        ADDRESS,
        f"""st.local.u32 [frame], %t; cvta.local.u64 %d1, frame; setp.eq.u32 %p, %t, 0;
            selp.u64 %d1, %d1, %out, %p; st.u32 [%d1], %x;
            ld.local.u32 %r0, [frame]; {index("%r0")}""",
    ),
    "third iteration": (
        ADDRESS,
        f"""mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r9, 0;
            again: {index("%r0")} mov.u32 %r0, %r1; mov.u32 %r1, %x; {LOOP}""",
    ),
    "call": (ADDRESS, f"{TWICE.format('%s', '%s')} {TWICE.format('%x', '%r0')} {index('%r0')}"),
    "call before the definition": (ADDRESS, f"call (%r0), successor, (%x); {index('%r0')}"),
    "shadowed register": (ADDRESS, f"{{ .reg .b32 %x; mov.u32 %x, 0; }} {index('%x')}"),
    "label in an outer scope": (
        ADDRESS,
        f"{{ {{ bra out; }} }} {{ out: exit; }} out: {index('%x')}",
    ),
}


def cluster_module(body: str, source: str = SECRET) -> str:
    """Like `module`, for a cluster that has met. %r8 is the address of the next block's tile."""
    start = """mov.u32 %r8, tile; mov.u32 %r7, %cluster_ctarank; xor.b32 %r7, %r7, 1;
               mapa.shared::cluster.u32 %r8, %r8, %r7;"""
    text = module(f"{start} {MEET} {body} {MEET}", source).replace("sm_70", "sm_90")
    return text.replace("count) {", "count) .explicitcluster .reqnctapercluster 2, 1, 1 {")


MEET = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;"

CLUSTER_LEAKS = {
    "rank": (
        ADDRESS,
        """mov.u32 %r0, tile; mapa.shared::cluster.u32 %r0, %r0, %x;
           st.shared::cluster.u32 [%r0], %s;""",
    ),
    "offset": (ADDRESS, "add.u32 %r0, %r8, %x; ld.shared::cluster.u32 %s, [%r0];"),
    "predicated store": (MASK, f"{TEST} @%p st.shared::cluster.u32 [%r8], %s;"),
    "predicated barrier": (
        BARRIER,
        f"{TEST} @%p barrier.cluster.arrive; @%p barrier.cluster.wait;",
    ),
    "stored by another block": (
        ADDRESS,
        f"st.shared::cluster.u32 [%r8], %x; {MEET} ld.shared.u32 %r0, [tile]; {index('%r0')}",
    ),
}

HARMLESS = {
    "overwritten": f"mov.u32 %x, 3; {index('%x')}",
    "overwritten under the same predicate": """
        setp.eq.u32 %p, %t, 0; cvt.u64.u32 %d0, %x;
        @%p mov.u64 %d0, %out; @%p st.global.u32 [%d0], %s;""",
    "overwritten under both predicates": f"""
        setp.eq.u32 %p, %t, 0; @%p mov.u32 %x, 1; @!%p mov.u32 %x, 2; {index("%x")}""",
    "select and predicated arithmetic": f"{TEST} selp.u32 %s, %s, 1, %p; @%p add.u32 %s, %s, 1;",
    "carry overwritten": f"""
        add.cc.u32 %s, %x, 1; add.cc.u32 %r0, %t, 1; addc.u32 %r1, 0, 0; {index("%r1")}""",
    "range of a shuffle": "shfl.sync.up.b32 %s|%p, %x, 1, 0, -1; @%p st.global.u32 [%out], %s;",
    "another shared array": f"""
        st.shared.u32 [tile], %x; st.shared.u32 [other], %t; bar.sync 0;
        ld.shared.u32 %r0, [other]; {index("%r0")}""",
    "constant memory": f"ld.const.u32 %r0, [table+4]; ld.const.u32 %r1, table[2]; {index('%r0')}",
    "indexed parameter": f"mov.b64 %d1, count; ld.param.u32 %r0, [%d1+-0]; {index('%r0')}",
    "inner register": f"{{ .reg .b32 %t; mov.u32 %t, %x; }} {index('%t')}",
    "unreachable": f"bra.uni done; {index('%x')}",
    "comments": "// div.u32 %s, %x, %x; }\n /* @%p bra done;\n { */ add /* ; */ .u32 %s, %s, 1;",
    "odd names": """
        .reg.b32 $a, _b$1, div, %r1_<2>; .reg.pred bra_; mov.b32 $a,%x;mov.b32 div,$a;
        mov.b32 %r1_1,(1<<4)|3;setp.ne.u32 bra_,%r1_1,WARP_SZ;@bra_ bra done;""",
    "debugging directives": '.pragma "nounroll"; add.u32 %s, %s, 0x10U;',
}
