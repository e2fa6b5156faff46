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
// AX and R15 are scratch.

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

#define LOOKUP(table, mask) \
	MOVL BITS, AX  \
	ANDL $mask, AX \
	MOVL table(TABLES)(AX*4), ENTRY

#define LOOKUP_LITLEN LOOKUP(tables_litLen, const_litLenMask)

#define FOLLOW_LINK(table, indexBits) \
	MOVQ  BITS, AX       \
	SHRQ  $indexBits, AX \
	BZHIL ENTRY, AX, AX  \
	SHRL  $16, ENTRY     \
	ADDL  ENTRY, AX      \
	MOVL  table(TABLES)(AX*4), ENTRY

// An entry's width is its low byte, so the entry itself serves as a shift count.
#define CONSUME \
	SHRXQ ENTRY, BITS, BITS \
	SUBL  ENTRY, COUNT

#define TAKE_LITERAL \
	CONSUME          \
	SHRL $16, ENTRY  \
	MOVB ENTRY, (OUT) \
	INCQ OUT         \
	LOOKUP_LITLEN

#define TAKE_VALUE(value) \
	BZHIQ ENTRY, BITS, value \
	CONSUME                  \
	RORXL $8, ENTRY, AX      \
	SHRXQ AX, value, value   \
	SHRL  $16, ENTRY         \
	ADDQ  ENTRY, value

// The literal flag is the sign bit.
#define UNLESS_LITERAL(label) \
	TESTL ENTRY, ENTRY \
	JPL   label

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
	LOOKUP_LITLEN

	PCALIGN $64

round:
	// ENTRY is already that of the next symbol.
	CMPQ IN, IN_LIMIT
	JA   stop
	CMPQ OUT, OUT_LIMIT
	JAE  stop
	REFILL
	UNLESS_LITERAL(notLiteral)
	TAKE_LITERAL
	UNLESS_LITERAL(afterLiterals)
	TAKE_LITERAL
	UNLESS_LITERAL(afterLiterals)
	TAKE_LITERAL
	UNLESS_LITERAL(afterLiterals)
	TAKE_LITERAL
	JMP  round

afterLiterals:
	REFILL

notLiteral:
	TESTL $const_isSpecial, ENTRY
	JNZ   special

	TAKE_VALUE(LENGTH)
	LOOKUP(tables_distance, const_distanceMask)
	TESTL $const_isLink, ENTRY
	JNZ   longDistanceCode

haveDistanceCode:
	TAKE_VALUE(DISTANCE)
	LOOKUP_LITLEN

	// Leave a match that starts before dst or ends near its end to the caller.
	// The subtraction borrows only if dst lies at a very low address.
	MOVQ OUT, FROM
	SUBQ DISTANCE, FROM
	JB   stopAtMatch
	CMPQ FROM, DST
	JB   stopAtMatch
	LEAQ (OUT)(LENGTH*1), R15
	CMPQ R15, OUT_LIMIT
	JA   stopAtMatch
	CMPQ DISTANCE, $16
	JB   nearMatch

	// Most matches are short, so copy first and ask afterwards.
	COPY32(OUT)
	CMPQ LENGTH, $32
	JA   longMatch
	MOVQ R15, OUT
	JMP  round

longMatch:
	ADDQ $32, FROM
	ADDQ $32, OUT
	COPY32(OUT)
	SUBQ $32, LENGTH
	CMPQ LENGTH, $32
	JA   longMatch
	MOVQ R15, OUT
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
	CMPQ    OUT, R15
	JB      repeat
	MOVQ    R15, OUT
	JMP     round

longDistanceCode:
	FOLLOW_LINK(tables_distance, const_distanceBits)
	JMP haveDistanceCode

special:
	TESTL $const_isLink, ENTRY
	JZ    stop
	FOLLOW_LINK(tables_litLen, const_litLenBits)
	UNLESS_LITERAL(notLiteral)
	TAKE_LITERAL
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
