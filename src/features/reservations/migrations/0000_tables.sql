CREATE TABLE `reservations` (
	`id` text PRIMARY KEY NOT NULL,
	`project_id` text NOT NULL,
	`kind` text NOT NULL,
	`worktree` text NOT NULL,
	`owner_id` text,
	`holder` text NOT NULL,
	`reason` text,
	`created_at` integer NOT NULL,
	`lease_ms` integer,
	`expires_at` integer,
	`ended_at` integer,
	`ending` text,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `one_holder` ON `reservations` (`project_id`) WHERE "reservations"."ended_at" is null;