CREATE TABLE `merge_requests` (
	`id` text PRIMARY KEY NOT NULL,
	`repository` text NOT NULL,
	`path` text NOT NULL,
	`branch` text NOT NULL,
	`into` text NOT NULL,
	`strategy` text NOT NULL,
	`commit_message` text,
	`keep` integer NOT NULL,
	`remove_branch` integer NOT NULL,
	`tree` text NOT NULL,
	`requester_id` text NOT NULL,
	`requested_by` text NOT NULL,
	`requested_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `merge_requests_path_unique` ON `merge_requests` (`path`);--> statement-breakpoint
CREATE TABLE `worktree_removals` (
	`id` text PRIMARY KEY NOT NULL,
	`repository` text NOT NULL,
	`path` text NOT NULL,
	`git_dir` text NOT NULL,
	`branch` text,
	`head` text,
	`deletes_branch` integer NOT NULL,
	`state` text NOT NULL,
	`removed_by` text NOT NULL,
	`removed_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `worktree_setups` (
	`path` text PRIMARY KEY NOT NULL,
	`state` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `untrusted_worktrees` (
	`id` text PRIMARY KEY NOT NULL,
	`repository` text NOT NULL,
	`pull_request` integer NOT NULL,
	`commit` text NOT NULL,
	`path` text,
	`branch` text
);
