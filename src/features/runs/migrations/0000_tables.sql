CREATE TABLE `preset_profiles` (
	`repository` text NOT NULL,
	`preset` text NOT NULL,
	`profile` text NOT NULL,
	PRIMARY KEY(`repository`, `preset`),
	FOREIGN KEY (`profile`) REFERENCES `test_profiles`(`name`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `run_tails` (
	`run_id` text PRIMARY KEY NOT NULL,
	`lines` text NOT NULL,
	FOREIGN KEY (`run_id`) REFERENCES `runs`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `runs` (
	`number` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`input_hash` text NOT NULL,
	`repository` text NOT NULL,
	`worktree` text NOT NULL,
	`preset` text NOT NULL,
	`files` text,
	`isolation` text,
	`owner_id` text NOT NULL,
	`owner_name` text NOT NULL,
	`search_path` text NOT NULL,
	`workload` text NOT NULL,
	`expected_ms` integer,
	`state` text NOT NULL,
	`outcome` text,
	`exit_code` integer,
	`error` text,
	`snapshot` text NOT NULL,
	`content` text,
	`submitted` text NOT NULL,
	`started` text,
	`finished` text,
	`changed_before_start` text,
	`source` text,
	`recipe` text,
	`profile` text,
	`profile_digest` text,
	`variables` text,
	`toolchain` text,
	`servers` text,
	`failure` text,
	`log_bytes` integer,
	`submitted_at` integer NOT NULL,
	`started_at` integer,
	`finished_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runs_id_unique` ON `runs` (`id`);--> statement-breakpoint
CREATE INDEX `runs_by_snapshot` ON `runs` (`snapshot`);--> statement-breakpoint
CREATE INDEX `runs_by_content` ON `runs` (`content`);--> statement-breakpoint
CREATE INDEX `runs_by_worktree` ON `runs` (`worktree`,`preset`);--> statement-breakpoint
CREATE INDEX `runs_by_workload` ON `runs` (`workload`);--> statement-breakpoint
CREATE TABLE `test_profiles` (
	`name` text PRIMARY KEY NOT NULL,
	`variables` text NOT NULL
);
