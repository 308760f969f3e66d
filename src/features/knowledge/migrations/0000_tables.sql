CREATE TABLE `knowledge_records` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`project_id` text NOT NULL,
	`kind` text NOT NULL,
	`state` text NOT NULL,
	`thread_id` text,
	`legacy_id` text,
	`touched_at` integer NOT NULL,
	`head` text NOT NULL,
	`body` text NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `knowledge_projects`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `knowledge_records_id_unique` ON `knowledge_records` (`id`);--> statement-breakpoint
CREATE INDEX `knowledge_records_listed` ON `knowledge_records` (`project_id`,`kind`,`touched_at`);--> statement-breakpoint
CREATE INDEX `knowledge_records_thread` ON `knowledge_records` (`thread_id`,`kind`);--> statement-breakpoint
CREATE INDEX `knowledge_records_legacy` ON `knowledge_records` (`project_id`,`legacy_id`);--> statement-breakpoint
CREATE TABLE `knowledge_revisions` (
	`record_id` text NOT NULL,
	`revision` integer NOT NULL,
	`action` text NOT NULL,
	`changed` text NOT NULL,
	`request_id` text NOT NULL,
	`input_hash` text NOT NULL,
	`record` text NOT NULL,
	PRIMARY KEY(`record_id`, `revision`),
	FOREIGN KEY (`record_id`) REFERENCES `knowledge_records`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `knowledge_revisions_request_id_unique` ON `knowledge_revisions` (`request_id`);