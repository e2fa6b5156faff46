//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define ENTRY     DX
#define BITS      BX
#define COUNT     CX  // only the low six bits mean anything
#define IN        SI
#define OUT       DI
#define TABLES    R8
#define IN_LIMIT  R9  // the last IN at which a round may start
#define OUT_LIMIT R10 // outputMargin before the end of dst
#define DST       R11
#define LENGTH    R12
#define DISTANCE  R13
#define FROM      R14
#define END       R15
// AX is scratch.

// These share the registers of a match, and are used up before it needs them.
#define BEFORE      R12 // BITS before ENTRY was consumed
#define IF_LITERAL  R14 // the entry that follows ENTRY, should that be a literal
#define IF_LENGTH   R15 // and should it be a length

#define READER(field) (decoder_bitReader+field)

#define REFILL \
	SHLXQ COUNT, (IN), AX \
	ORQ   AX, BITS        \
	MOVL  COUNT, AX       \
	NOTL  AX              \
	ANDL  $63, AX         \
	SHRL  $3, AX          \
	ADDQ  AX, IN          \
	ORL   $const_refilled, COUNT

#define LOOKUP(table, mask, entry) \
	MOVL BITS, AX  \
	ANDL $mask, AX \
	MOVL table(TABLES)(AX*4), entry

#define FOLLOW_LINK(table, indexBits, entry) \
	MOVQ  BITS, AX       \
	SHRQ  $indexBits, AX \
	BZHIL entry, AX, AX  \
	SHRL  $16, entry     \
	ADDL  entry, AX      \
	MOVL  table(TABLES)(AX*4), entry

// An entry's width is its low byte, so the entry itself serves as a shift count.
#define CONSUME(entry) \
	SHRXQ entry, BITS, BITS \
	SUBL  entry, COUNT

#define VALUE(entry, bits, value) \
	BZHIQ entry, bits, value \
	RORXL $8, entry, AX      \
	SHRXQ AX, value, value   \
	SHRL  $16, entry         \
	ADDQ  entry, value

// SYMBOL consumes ENTRY. It writes a literal, and leaves for anything else.
// That branch is often mispredicted, so both lookups that might follow are
// started ahead of it and finish while the CPU recovers.
#define SYMBOL \
	MOVQ  BITS, BEFORE                                     \
	CONSUME(ENTRY)                                         \
	LOOKUP(tables_litLen, const_litLenMask, IF_LITERAL)    \
	LOOKUP(tables_distance, const_distanceMask, IF_LENGTH) \
	TESTL ENTRY, ENTRY                                     \
	JPL   notLiteral                                       \
	SHRL  $16, ENTRY                                       \
	MOVB  ENTRY, (OUT)                                     \
	INCQ  OUT                                              \
	MOVL  IF_LITERAL, ENTRY

#define COPY32(to) \
	VMOVDQU (FROM), X0   \
	VMOVDQU X0, (to)     \
	VMOVDQU 16(FROM), X0 \
	VMOVDQU X0, 16(to)

// func fastLoopAVX2(d *decoder, t *tables, p *[16]pattern) (length, distance int)
TEXT ·fastLoopAVX2(SB), NOSPLIT, $0-40
	MOVQ d+0(FP), AX
	MOVQ t+8(FP), TABLES
	MOVQ READER(bitReader_bits)(AX), BITS
	MOVQ READER(bitReader_count)(AX), COUNT
	MOVQ READER(bitReader_src)(AX), IN
	MOVQ READER(bitReader_src+8)(AX), IN_LIMIT
	LEAQ -const_inputMargin(IN)(IN_LIMIT*1), IN_LIMIT
	ADDQ READER(bitReader_in)(AX), IN
	MOVQ decoder_dst(AX), DST
	MOVQ (decoder_dst+8)(AX), OUT_LIMIT
	LEAQ -const_outputMargin(DST)(OUT_LIMIT*1), OUT_LIMIT
	MOVQ decoder_out(AX), OUT
	ADDQ DST, OUT
	REFILL
	LOOKUP(tables_litLen, const_litLenMask, ENTRY)

	PCALIGN $64

round:
	// ENTRY is that of the next symbol. A refill leaves all 64 bits right, though it
	// counts fewer, and at most 33 have gone since: enough for any length and a lookup.
	CMPQ IN, IN_LIMIT
	JA   stop
	CMPQ OUT, OUT_LIMIT
	JAE  stop
	SYMBOL
	REFILL
	SYMBOL
	SYMBOL
	SYMBOL
	JMP round

notLiteral:
	TESTL $const_isSpecial, ENTRY
	JNZ   special
	REFILL
	VALUE(ENTRY, BEFORE, LENGTH)
	TESTL $const_isLink, IF_LENGTH
	JNZ   longDistanceCode

haveDistanceCode:
	MOVQ BITS, DISTANCE
	CONSUME(IF_LENGTH)
	LOOKUP(tables_litLen, const_litLenMask, ENTRY)
	VALUE(IF_LENGTH, DISTANCE, DISTANCE)

	// Leave a match that starts before dst or ends near its end to the caller.
	// The subtraction borrows only if dst lies at a very low address.
	MOVQ OUT, FROM
	SUBQ DISTANCE, FROM
	JB   stopAtMatch
	CMPQ FROM, DST
	JB   stopAtMatch
	LEAQ (OUT)(LENGTH*1), END
	CMPQ END, OUT_LIMIT
	JA   stopAtMatch
	CMPQ DISTANCE, $16
	JB   nearMatch

	// Most matches are short, so copy first and ask afterwards.
	COPY32(OUT)
	CMPQ LENGTH, $32
	JA   longMatch
	MOVQ END, OUT
	JMP  round

longMatch:
	ADDQ $32, FROM
	ADDQ $32, OUT
	COPY32(OUT)
	SUBQ $32, LENGTH
	CMPQ LENGTH, $32
	JA   longMatch
	MOVQ END, OUT
	JMP  round

nearMatch:
	TESTQ   DISTANCE, DISTANCE // zero stands for an invalid code
	JZ      stopAtMatch
	IMUL3Q  $pattern__size, DISTANCE, AX
	ADDQ    p+16(FP), AX
	VMOVDQU (FROM), X0
	VPSHUFB pattern_shuffle(AX), X0, X0
	MOVQ    pattern_stride(AX), AX

repeat:
	VMOVDQU X0, (OUT)
	VMOVDQU X0, (OUT)(AX*1)
	LEAQ    (OUT)(AX*2), OUT
	CMPQ    OUT, END
	JB      repeat
	MOVQ    END, OUT
	JMP     round

longDistanceCode:
	FOLLOW_LINK(tables_distance, const_distanceBits, IF_LENGTH)
	JMP haveDistanceCode

special:
	// Put the bits back. A link is then followed in a round of its own.
	MOVQ  BEFORE, BITS
	ADDL  ENTRY, COUNT
	TESTL $const_isLink, ENTRY
	JZ    stop
	REFILL
	FOLLOW_LINK(tables_litLen, const_litLenBits, ENTRY)
	JMP   round

stop:
	XORL LENGTH, LENGTH

stopAtMatch:
	MOVQ d+0(FP), AX
	ANDL $63, COUNT
	SUBQ READER(bitReader_src)(AX), IN
	SUBQ DST, OUT
	MOVQ BITS, READER(bitReader_bits)(AX)
	MOVQ COUNT, READER(bitReader_count)(AX)
	MOVQ IN, READER(bitReader_in)(AX)
	MOVQ OUT, decoder_out(AX)
	MOVQ LENGTH, length+24(FP)
	MOVQ DISTANCE, distance+32(FP)
	RET
