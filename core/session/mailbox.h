#pragma once

/* The control file, which both ends of control.h read and write in place. */

#include "core/session/control.h"

#define MAILBOX_NAME "control"
/* The first word of the file, in every release. Text hardly ever starts so. */
#define MAILBOX_MARK 0x6f700000U
#define MAILBOX_MAX_BYTES 0x2000
#define MAILBOX_PROTOCOL (MAILBOX_MARK + sizeof(struct mailbox))
#define LAST_WORD UINT32_MAX /* the serial of the reply that an ending collector leaves */
#define USUAL_FINDINGS 10    /* room for these is set aside */

/* reply.finding_count findings follow it. */
struct mailbox {
	struct mailbox_stamp {
		u32 protocol;
		i32 pid;
		u32 answered; /* the serial that the reply is for; written after it */
		u32 unused;
	} stamp;
	struct control_request request;
	struct control_reply reply;
};

_Static_assert(sizeof(struct mailbox) < MAILBOX_MAX_BYTES, "the file would not be recognised");

int mailbox_write(int fd, size_t offset, const void *bytes, size_t count);
/* Fills in what a reply takes from a profile. */
void mailbox_describe(struct control_reply *reply, const struct profile *profile);
